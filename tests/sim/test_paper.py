"""Under the paper's assumptions every figure can be worked out by hand."""

import json

import pytest

from pqrig.cli.main import main
from pqrig.errors import InputError
from pqrig.sim.lifetime import estimate

BATTERY_J = 2 * 3600 * 3.3


def paper(workload="environmental", policy=None, **settings):
    overrides = {key.replace("__", "."): value for key, value in settings.items()}
    return estimate(workload, policy, "paper", overrides | {"nodes": 1})


@pytest.mark.parametrize(
    ("workload", "days", "sign_ms"),
    [
        ("environmental", 6645, (715.15, 675.33, 675.33)),
        ("industrial", 5973, (795.60, 715.15, 715.15)),
        ("security", 5513, (861.90, 748.30, 748.30)),
    ],
)
def test_the_worked_values(workload, days, sign_ms):
    assert round(paper(workload).lifetime_days) == days
    held = [paper(workload, resource_score=score) for score in (0.7, 0.4, 0.39)]
    assert [life.mean_sign_ms for life in held] == pytest.approx(sign_ms)
    # The score falls under 0.7 when 40% of the charge is left.
    following = paper(workload, resource_score="battery")
    by_hand = 0.6 * held[0].lifetime_days + 0.4 * held[1].lifetime_days
    assert following.lifetime_days == pytest.approx(by_hand)


def test_the_command_gives_the_fixed_level_its_worked_value(capsys, tmp_path):
    options = ["--assumptions", "paper", "--policy", "ml-dsa-87", "--brief", "--json"]
    assert main(["lifetime", "security", *options, "--out", str(tmp_path)]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["format"], round(result["lifetime_days"])) == (1, 4183)
    assert (result["energy_per_day_j"], result["mean_sign_ms"]) == pytest.approx((5.68, 1136))
    assert json.loads((tmp_path / "result.json").read_text()) == result


def test_cheaper_modes_save_what_they_should():
    def signatures_a_day(**settings):
        return paper(policy="ml-dsa-87", **settings).energy_per_day_j / 0.0568

    assert signatures_a_day(settings__economy__aggregate_count=10) == pytest.approx(20 + 8)
    assert signatures_a_day(settings__selection__hybrid=True) == pytest.approx(20)
    routine = {"workload__mix": {"low": 100}, "rate": "1/min"}
    within = {"aggregate_count": 50, "aggregate_within": "270 s"}
    assert signatures_a_day(**routine, settings__economy=within) == pytest.approx(288, rel=1e-3)
    skipping = {**routine, "settings__economy": {"skip_unchanged": True, "heartbeat": "10 min"}}
    assert signatures_a_day(**skipping, workload__unchanged="100 %") == pytest.approx(144)
    assert signatures_a_day(**skipping, workload__unchanged="25 %") == pytest.approx(1080, rel=1e-3)


def test_messages_queue_as_in_an_md1_queue():
    life = paper(policy="ml-dsa-87", rate=f"{0.5 / 1.136} Hz", workload__arrivals="poisson")
    assert life.latency_ms["mean"] == pytest.approx(1136 * 1.5, rel=0.1)


def test_an_overloaded_node_signs_all_the_time_and_drops_the_rest():
    life = paper(policy="ml-dsa-87", rate="2 Hz")
    assert life.lifetime_days == pytest.approx(BATTERY_J / 0.05 / 86_400)
    assert life.dropped_share == pytest.approx(1 - 1 / 2.272, abs=0.04)


def test_heat_lowers_the_level_and_advice_is_simulated():
    hot = paper(resource_score="battery", battery__temperature="85 C", battery__charge="70 %")
    assert hot.mean_sign_ms == pytest.approx(675.33)
    changes = estimate("security", "ml-dsa-87", "paper", advice=True).changes
    assert [round(change.gain_percent) for change in changes] == [67, 56, 32]


def test_a_node_that_draws_nothing_outlasts_the_horizon():
    life = paper(policy="unsigned", horizon="10 years")
    assert (life.ends_by, life.lifetime_days) == ("horizon", 3652.5)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"policy": "ml-dsa-88"}, "did you mean 'ml-dsa-87'"),
        ({"battery__capcity": "1 Ah"}, "did you mean 'capacity'"),
        ({"rate": "fast"}, "not a rate"),
        ({"resource_score": 2}, "resource_score"),
        ({"faults__outage": {"every": "1 h", "for": "2 h"}}, "never end"),
        ({"settings__role": "subscriber"}, "only a publisher"),
        ({"link__delay": "soon"}, "link.delay"),
    ],
)
def test_a_wrong_setting_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        paper(**settings)


def test_a_settings_file_finds_its_parts_and_names_its_lines(tmp_path, capsys):
    (tmp_path / "half.toml").write_text(
        'format = 1\nbase = "ideal"\ncapacity = { value = "1 Ah", source = "assumed" }\n'
    )
    settings = tmp_path / "node.toml"
    settings.write_text('format = 1\nassumptions = "paper"\n[battery]\ncell = "half.toml"\n')
    command = ["lifetime", "security", "--settings", str(settings), "--brief"]
    assert main(command) == 0
    assert "2,757 days" in capsys.readouterr().out
    settings.write_text(settings.read_text() + 'charge = "lots"\n')
    assert main(command) == 2
    assert "node.toml:5: battery.charge" in capsys.readouterr().err
