import ctypes

from hypothesis import given, settings
from hypothesis import strategies as st

LOW, HIGH = 0, 2


def held(node):
    sequences = (ctypes.c_uint32 * 100)()
    return sequences[: node.c.host_list_outbox(sequences)]


def test_a_higher_class_displaces_the_oldest_of_the_lowest_that_is_not_in_flight(node):
    node.boot({"outbox.messages": 3})
    for sequence, rank in enumerate([LOW, LOW, LOW, LOW, HIGH]):
        node.c.host_post(sequence, rank, 10, sequence == 0)
    assert held(node) == [0, 2, 4]
    assert node.console == ["dropped seq=3 reason=full", "dropped seq=1 reason=displaced"]


def test_nothing_is_displaced_for_a_letter_that_would_not_fit_anyway(node):
    node.boot()
    for sequence, (rank, size) in enumerate([(HIGH, 1000), (HIGH, 900), (LOW, 10), (HIGH, 500)]):
        node.c.host_post(sequence, rank, size, False)
    assert held(node) == [0, 1, 2]


def test_letters_expire_also_when_the_millisecond_count_wraps(node):
    node.boot({"outbox.max_age": "10 s"})
    start_ms = node.now_ms.value = 2**32 - 3000
    node.c.host_post(0, HIGH, 10, False)
    node.now_ms.value += 5000
    node.c.host_post(1, LOW, 10, False)
    assert node.c.host_expire() == start_ms + 10_000
    node.now_ms.value += 5000
    assert node.c.host_expire() == start_ms + 15_000
    assert (held(node), node.console) == ([1], ["dropped seq=0 reason=expired"])


def test_every_letter_is_held_intact_or_reported(node):
    node.boot({"outbox.messages": 20})

    @settings(derandomize=True, deadline=None)
    @given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 1000)), max_size=60))
    def check(letters):
        node.c.host_boot()
        for sequence, (rank, size) in enumerate(letters):
            node.c.host_post(sequence, rank, size, False)
        dropped = [int(line.split()[1].removeprefix("seq=")) for line in node.console]
        assert sorted(held(node) + dropped) == list(range(len(letters)))
        assert held(node) == sorted(held(node))
        assert len(held(node)) <= 20

    check()
