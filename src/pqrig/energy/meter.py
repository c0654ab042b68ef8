"""Measures an emulated node's energy from its events, whatever firmware it runs."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from typing import Any

from pqrig.energy.battery import Battery
from pqrig.energy.hardware import Hardware
from pqrig.energy.history import CurrentTrace, History
from pqrig.energy.timeline import Segment, Timeline, dwell_of
from pqrig.events.base import Event

TRACE_STEPS = 1000


@dataclass(frozen=True)
class NodeEnergy:
    """What one node took from its battery. `by_state_j` adds up to `energy_j`."""

    duration_s: float
    energy_j: float
    charge_mah: float
    mean_current_a: float
    harvested_j: float
    battery_left: float
    by_state_j: dict[str, float]
    time_in_state_s: dict[str, float]
    trace: CurrentTrace

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"trace": self.trace._asdict()}


class EnergyMeter:
    """Give it every event of one node, in time order. It picks those that it needs."""

    def __init__(self, hardware: Hardware) -> None:
        self._battery = Battery(hardware)
        self._timeline = Timeline()
        self._history = History()
        self._time_in_state_s: dict[str, float] = defaultdict(float)

    def observe(self, event: Event) -> None:
        self._drain(self._timeline.observe(event))

    def finish(self, now_ns: int, active_ns: int) -> NodeEnergy:
        """Return the totals so far, given the machine's `Step.active_ns`. The run may go on."""
        self._drain(self._timeline.settle(now_ns, active_ns))
        history, duration_s = self._history, self._timeline.settled_ns / 1e9
        return NodeEnergy(
            duration_s=duration_s,
            energy_j=history.energy_j,
            charge_mah=history.charge_c / 3.6,
            mean_current_a=history.charge_c / duration_s if duration_s else 0.0,
            harvested_j=self._battery.harvested_j,
            battery_left=self._battery.charge,
            by_state_j=dict(sorted(self._battery.energy_j.items())),
            time_in_state_s=dict(sorted(self._time_in_state_s.items())),
            trace=history.trace(TRACE_STEPS),
        )

    def _drain(self, segments: list[Segment]) -> None:
        for segment in segments:
            dwell = dwell_of([segment])
            self._history.append(segment.end_ns, *self._battery.drain(dwell))
            for state, seconds in dwell.items():
                for name in state.names:
                    self._time_in_state_s[name] += seconds
