import itertools

import pytest


def test_periods_up_down_centred_and_repeated(start):
    spans_ms = [1000 * span for span in start("timers.periods").finish().spans_s()]
    assert spans_ms == pytest.approx([10, 10, 9.99, 5, 20], abs=0.07)


def test_an_unwatched_counter_catches_up(start):
    board = start("timers.free_running").finish()
    # A prescaler takes effect only at an update, and TIM2 has had none.
    assert board["unloaded"] == pytest.approx(42e6, abs=100)
    assert board["wrapped"] == pytest.approx(500_000 % 7000, abs=1)


def test_one_pulse(start):
    assert start("timers.one_pulse").finish().spans_s() == [pytest.approx(0.00056, abs=2e-5)]


def test_pwm_reaches_a_watched_pin(start):
    changes = start("timers.pwm", watched_pins=("PC6",)).run_for(8 * 10**6).of_kind("pin")
    lengths = [(a.high, b.time_ns - a.time_ns) for a, b in itertools.pairwise(changes[1:6])]
    assert lengths == [(False, 750_000), (True, 250_000)] * 2


def test_input_capture(start):
    board = start("timers.capture").wait_for("lsi")
    assert board["lsi"] == 8 * 84e6 / 32_000
    for high in (True, False, True):
        board.run_for(1_500_000).machine.set_pin("PA5", high)
    assert board.finish()["pin"] == pytest.approx(3000, abs=1)


def test_one_timer_can_clock_another(start):
    assert start("timers.chained").finish()["count"] == 50
