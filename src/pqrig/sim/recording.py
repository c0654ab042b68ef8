"""One emulated node's log and power states, to be cut into phases."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TypeVar

from pqrig.energy.states import Dwell, add_dwell
from pqrig.energy.timeline import Segment, Timeline, dwell_of
from pqrig.errors import ExpectationError
from pqrig.events.base import Event
from pqrig.events.node import NodeEvent, Problem
from pqrig.sim.costs import Phase

LineT = TypeVar("LineT", bound=NodeEvent)


class Recording:
    """Give it the node's events, `finish` it, and then `cut` windows out of it by name."""

    def __init__(self) -> None:
        self.segments: list[Segment] = []
        self._timeline = Timeline()
        self._lines: list[NodeEvent] = []
        self._durations_s: dict[str, list[float]] = defaultdict(list)
        self._dwells: dict[str, Dwell] = defaultdict(dict)

    def observe(self, event: Event) -> None:
        self.segments += self._timeline.observe(event)
        if isinstance(event, NodeEvent):
            self._lines.append(event)

    def finish(self, now_ns: int, active_ns: int) -> None:
        self.segments += self._timeline.settle(now_ns, active_ns)

    def lines(self, kind: type[LineT], after_ns: int = -1) -> Iterator[LineT]:
        return (line for line in self._lines if isinstance(line, kind) and line.time_ns > after_ns)

    def first(self, kind: type[LineT], after_ns: int = -1) -> LineT:
        for line in self.lines(kind, after_ns):
            return line
        problems = {f"{line.part}: {line.reason}" for line in self.lines(Problem)}
        raise ExpectationError(
            f"the emulated node never logged `{kind.kind.removeprefix('node_')}`, so its costs "
            f"cannot be measured ({', '.join(sorted(problems)) or 'it reported no problem'}); "
            "give a build of the reference firmware, and settings that work in `pqrig run`"
        )

    def unrest(self, start_ns: int, end_ns: int, idle_ns: int) -> tuple[int, int]:
        """Narrow a window to where either part is in another mode than at `idle_ns`."""

        def modes(segment: Segment) -> tuple[str, str]:
            return segment.state.mcu.mode, segment.state.modem

        idle = modes(self.at(idle_ns))
        within = [s for s in self.segments if s.end_ns > start_ns and s.start_ns < end_ns]
        if not (busy := [segment for segment in within if modes(segment) != idle]):
            return end_ns, end_ns
        return max(busy[0].start_ns, start_ns), min(busy[-1].end_ns, end_ns)

    def at(self, time_ns: int) -> Segment:
        return next(segment for segment in self.segments if segment.end_ns > time_ns)

    def cut(self, phase: str, start_ns: int, end_ns: int) -> None:
        self._durations_s[phase].append(max(end_ns - start_ns, 0) / 1e9)
        add_dwell(self._dwells[phase], dwell_of(self.segments, start_ns, end_ns))

    def phases(self) -> dict[str, Phase]:
        return {
            name: Phase(tuple(durations_s), {s: t / total_s for s, t in self._dwells[name].items()})
            for name, durations_s in self._durations_s.items()
            if (total_s := sum(durations_s))
        }
