"""The simulator's speed and memory with cached costs, and what skipping ahead changes."""

import sys
import time
from statistics import fmean

from support.commands import check_cost, measure_command
from support.runs import Targets

from pqrig.sim.lifetime import estimate

WORKLOADS, POLICIES = ("environmental", "industrial", "security"), ("adaptive", "ml-dsa-87")
TEN_YEARS = ["nodes=10000", "horizon=10 years", "settings.power.mcu_sleep=standby"]
FLEETS = {
    "on a large cell": [*TEN_YEARS, "battery.cell=li-socl2", "battery.capacity=90 Ah"],
    "on solar, with a switching regulator": [
        *TEN_YEARS,
        *("battery.solar.power=20 mW", "battery.regulator=tps63020"),
    ],
}
#: Random traffic is averaged over this many lives, each of which is one draw.
LIVES = 8
SKIPPED = {
    "light sleep": {"duty_cycle": "light-sleep"},
    "Poisson": {"workload.arrivals": "poisson"},
    "bursts": {"workload.arrivals": "bursty"},
    "batches": {"settings.economy.aggregate_count": 10},
    "lost acknowledgements": {"faults.unacknowledged": "5 %"},
    "outages": {"faults.outage": {"every": "2 d", "for": "1 h"}},
    "too little sun": {"battery.solar.power": "8 mW"},
    "the paper's assumptions": {"assumptions": "paper", "resource_score": "battery"},
}
targets = Targets()


def check_skipping(name: str, skipped_days: float, exact_days: float) -> None:
    error = skipped_days / exact_days - 1
    figure = f"{skipped_days:,.2f} against {exact_days:,.2f} days, {error:+.3%}"
    targets.check(f"skipping ahead, {name}", figure, "0.5%", abs(error) <= 0.005)


# The costs are measured here if they are not cached yet.
estimate("security", overrides={"settings.power.mcu_sleep": "standby"})
estimate("security")

for name, settings in FLEETS.items():
    fleet = measure_command("lifetime", "security", "--brief", *(f"--set={s}" for s in settings))
    check_cost(
        targets, f"10,000 nodes for {fleet.result['lifetime_days']:,.0f} days {name}", fleet, 60
    )

cases = [(workload, policy) for workload in WORKLOADS for policy in POLICIES]
days = {}
for every_event in (False, True):
    started_s, started_cpu_s = time.monotonic(), time.process_time()
    days[every_event] = [estimate(*case, every_event=every_event).lifetime_days for case in cases]
    wall_s, cpu_s = time.monotonic() - started_s, time.process_time() - started_cpu_s
    what = f"3 workloads by 2 policies, {'every event' if every_event else 'skipping ahead'}"
    targets.check(what, f"{wall_s:.1f} s, {cpu_s:.1f} s of CPU", "10 s", wall_s < 10)
for case, skipped_days, exact_days in zip(cases, days[False], days[True], strict=True):
    check_skipping(", ".join(case), skipped_days, exact_days)
for name, settings in SKIPPED.items():
    seeds = range(LIVES if "workload.arrivals" in settings else 1)
    lives = (estimate("security", overrides=settings, seed=s, every_event=True) for s in seeds)
    exact_days = fmean(life.lifetime_days for life in lives)
    check_skipping(name, estimate("security", overrides=settings).lifetime_days, exact_days)
sys.exit(targets.exit_status)
