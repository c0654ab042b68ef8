"""The simulator on made-up costs that are simple enough to check by hand."""

from statistics import fmean

import pytest

from pqrig.energy.states import McuLoad, State
from pqrig.sim.costs import Costs, Phase
from pqrig.sim.setup import load_setup
from pqrig.sim.simulation import simulate

RUN, SLEEP = McuLoad("run", 168_000_000), McuLoad("sleep", 168_000_000)
STOP = McuLoad("stop")
LOSSLESS = {"cell": "ideal", "regulator": "ideal", "board_current": "0 A"}


def phase(mcu, modem, *durations_s):
    return Phase(durations_s or (0.0,), {State(mcu, modem): 1.0})


COSTS = Costs(
    phases={
        **dict.fromkeys(["idle", "offline"], phase(STOP, "deep_sleep")),
        **dict.fromkeys(["sign", "sign_joined"], phase(RUN, "deep_sleep")),
        **dict.fromkeys(["open", "rejoin", "reconnect", "failed_open"], phase(SLEEP, "dhcp", 2.0)),
        "send@1000": phase(SLEEP, "listening", 0.1),
        "send@5000": phase(SLEEP, "listening", 0.5),
        "waiting": phase(SLEEP, "modem_sleep"),
    },
    signing_s={"ml-dsa-44": (0.05, 0.15), "ml-dsa-65": (0.1, 0.3), "ml-dsa-87": (0.2, 0.4)},
    overhead_bytes={"ml-dsa-44": 1950, "ml-dsa-65": 2950, "ml-dsa-87": 3950},
    peak=RUN,
)
IDLE_MC, JOIN_MC, SEND_MC, SIGN_MC = 0.46, 2 * 149, 0.2 * 110, 0.1 * 40.01


def life(seed=0, exact=False, **settings):
    overrides = {key.replace("__", "."): value for key, value in settings.items()}
    setup = load_setup("security", {"policy": "ml-dsa-44", "nodes": 1} | overrides)
    return simulate(setup, COSTS, seed, exact=exact)


def daily_mc(result, activity):
    return result.by_activity_j_per_day[activity] / 3.3e-3


def test_life_is_capacity_over_the_mean_current():
    result = life(battery=LOSSLESS)
    day_mc = 100 * (JOIN_MC + SEND_MC + SIGN_MC + (864 - 2.3) * IDLE_MC)
    assert result.lifetime_days == pytest.approx(7.2e6 / day_mc)
    assert daily_mc(result, "sending") == pytest.approx(100 * SEND_MC)
    assert sum(result.by_state_j_per_day.values()) == pytest.approx(day_mc * 3.3e-3)
    assert (result.latency_ms["mean"], result.latency_ms["max"]) == pytest.approx((2300, 2350))
    assert result.ends_by == "empty"


def test_a_burst_shares_one_join():
    result = life(battery=LOSSLESS, workload={"arrivals": "bursty", "burst_size": 10})
    assert daily_mc(result, "joining") == pytest.approx(10 * JOIN_MC, rel=0.02)


def test_a_lost_acknowledgement_costs_a_timeout_and_a_join_or_a_resend():
    lossy = {"battery": LOSSLESS, "faults__unacknowledged": "20 %"}
    assert daily_mc(life(**lossy), "joining") == pytest.approx(125 * JOIN_MC, rel=0.02)
    retrying = life(**lossy, settings__mqtt={"retries": 5, "ack_timeout": "5 s"})
    assert daily_mc(retrying, "joining") == pytest.approx(100 * JOIN_MC, rel=0.01)
    assert retrying.latency_ms["p95"] > 8000
    assert life(**lossy, settings__mqtt__qos=0).dropped_share == pytest.approx(0.2)


def test_in_a_long_outage_messages_expire_and_joins_fail():
    result = life(battery=LOSSLESS, faults__outage={"every": "30 d", "for": "3 d"})
    assert result.dropped_share == pytest.approx(0.1, abs=0.005)
    attempts_a_day = 8640 / (2 + 60 * 1.125)
    assert daily_mc(result, "joining") == pytest.approx((90 + attempts_a_day) * JOIN_MC, rel=0.02)


def test_a_weak_cell_browns_out_early_and_a_capacitor_helps():
    bare = life(battery__cell="li-socl2", battery__temperature="15 C")
    assert bare.ends_by == "brown-out"
    assert 0.2 < bare.charge_left < 0.8
    helped = life(battery={"cell": "li-socl2", "temperature": "15 C", "capacitor": "1 F"})
    assert helped.lifetime_days > 1.2 * bare.lifetime_days
    assert life(battery__cell="li-socl2-bobbin").lifetime_days == 0


def test_sunshine_lengthens_life_or_keeps_it_up():
    dark, dim, bright = (life(battery__solar__power=f"{mw} mW") for mw in (0, 10, 100))
    assert dark.lifetime_days == pytest.approx(life().lifetime_days, rel=1e-3)
    assert dim.lifetime_days > 1.5 * dark.lifetime_days
    assert (dim.ends_by, bright.ends_by) == ("brown-out", "horizon")
    assert bright.energy_per_day_j == pytest.approx(dark.energy_per_day_j, rel=0.15)


def test_the_interval_reflects_the_parts_ranges():
    result = life(nodes=2000)
    low, high = result.interval_days
    assert 0.3 < low / result.lifetime_days < 0.8 < 1.1 < high / result.lifetime_days < 1.6
    assert life(nodes=2000).interval_days == result.interval_days


@pytest.mark.parametrize(
    "settings",
    [
        {"policy": "adaptive", "battery__regulator": "tps63020"},
        {"battery__solar__power": "5 mW"},
        {"faults": {"unacknowledged": "5 %", "outage": {"every": "1 d", "for": "20 min"}}},
        {"duty_cycle": "light-sleep", "faults__outage": {"every": "2 d", "for": "2 h"}},
        {"settings__economy__aggregate_count": 7},
    ],
)
def test_skipping_ahead_agrees_with_every_event(settings):
    exact = life(exact=True, **settings)
    assert life(**settings).lifetime_days == pytest.approx(exact.lifetime_days, rel=0.005)
    assert exact.method == "every-event"


def test_skipping_ahead_gives_the_mean_life_of_random_traffic():
    poisson = {"workload__arrivals": "poisson"}
    lives = [life(seed, exact=True, **poisson).lifetime_days for seed in range(3)]
    assert len(set(lives)) == 3
    assert life(**poisson).lifetime_days == pytest.approx(fmean(lives), rel=0.005)
