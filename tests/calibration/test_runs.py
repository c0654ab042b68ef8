import json

import pytest

from pqrig.calibration.runs import saved_events
from pqrig.errors import InputError


def line(node, **fields):
    event = {"kind": "modem_state", "time_ns": 5, "node": node, "mode": "boot"}
    return json.dumps(event | fields) + "\n"


def read(folder, text, node=None):
    (folder / "events.jsonl").write_text(text)
    return saved_events(folder, node)


def test_one_nodes_events_are_read_from_a_run_that_was_cut_short(tmp_path):
    text = line("a") + line("b", mode="dhcp") + line("b", kind="console") + line("b")[:20]
    assert [event.mode for event in read(tmp_path, text, "b")] == ["dhcp"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (line("a") + line("b"), "several nodes; give --node with one of a, b"),
        (line("a", kind="console"), "make the run on Renode"),
        (line("a") + line("a", mode="asleep"), ":2: not an event"),
        (line("a", time_ns="soon"), ":1: not an event"),
        ("time,current\n", ":1: not an event"),
    ],
)
def test_a_wrong_run_names_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
