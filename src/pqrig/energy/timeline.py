"""Turns one node's events into back-to-back segments of steady current.

How a stretch divides between Run and Sleep is known only at the next `McuState`, so the modem's
changes wait until then, and the execution is spread evenly over the stretch.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from pqrig.energy.states import Dwell, McuLoad, ModemLoad, State
from pqrig.events.base import Event
from pqrig.events.board import McuState
from pqrig.events.modem import ModemState, RadioActivity

#: An STM32F4 leaves reset on its 16 MHz internal oscillator.
_AT_RESET = McuLoad("run", 16_000_000, 16_000_000, 16_000_000, flash_accelerator=False)


@dataclass(frozen=True, slots=True)
class Segment:
    """A stretch in one state. In mode `run`, the MCU executes for the share `busy` of it."""

    start_ns: int
    end_ns: int
    state: State
    busy: float

    def shares(self) -> Iterator[tuple[State, float]]:
        """Yield each steady state with its share of the segment."""
        mcu, modem = self.state
        if mcu.mode != "run":
            yield self.state, 1.0
            return
        if self.busy > 0:
            yield self.state, self.busy
        if self.busy < 1:
            yield State(mcu._replace(mode="sleep"), modem), 1 - self.busy


class Timeline:
    """Give it a node's events in time order."""

    def __init__(self) -> None:
        self.mcu = _AT_RESET
        self.settled_ns = 0
        self._active_ns = 0
        self._mode: ModemLoad = "off"
        self._air: deque[tuple[int, ModemLoad]] = deque()  # until when, and doing what
        self._now_ns = 0
        self._waiting: list[tuple[int, int, ModemLoad]] = []

    def modem_at(self, now_ns: int) -> ModemLoad:
        """Return the modem's load at a time no earlier than the last event."""
        return next((load for until_ns, load in self._air if until_ns > now_ns), self._mode)

    def observe(self, event: Event) -> list[Segment]:
        """Return the segments that this event settles."""
        if isinstance(event, McuState):
            segments = self.settle(event.time_ns, event.active_ns)
            self.mcu = McuLoad.of(event)
            return segments
        if isinstance(event, ModemState):
            self._advance(event.time_ns)
            self._mode = event.mode
            if event.mode == "off":
                self._air.clear()
        elif isinstance(event, RadioActivity):
            self._advance(event.time_ns)
            sent_ns = (self._air[-1][0] if self._air else self._now_ns) + event.transmit_ns
            self._air += [(sent_ns, "transmit"), (sent_ns + event.receive_ns, "receive")]
        return []

    def settle(self, now_ns: int, active_ns: int) -> list[Segment]:
        """Return the segments up to `now_ns`, when the core has executed for `active_ns` in all."""
        self._advance(now_ns)
        busy = self._busy(self._now_ns, active_ns)
        segments = [
            Segment(start_ns, end_ns, State(self.mcu, modem), busy)
            for start_ns, end_ns, modem in self._waiting
        ]
        self._waiting = []
        self.settled_ns, self._active_ns = self._now_ns, active_ns
        return segments

    def _busy(self, now_ns: int, active_ns: int) -> float:
        elapsed_ns = now_ns - self.settled_ns
        return min(max((active_ns - self._active_ns) / elapsed_ns, 0.0), 1.0) if elapsed_ns else 0.0

    def _advance(self, until_ns: int) -> None:
        while self._air and self._air[0][0] <= until_ns:
            self._extend(*self._air.popleft())
        self._extend(until_ns, self.modem_at(until_ns))

    def _extend(self, end_ns: int, modem: ModemLoad) -> None:
        if end_ns > self._now_ns:
            self._waiting.append((self._now_ns, end_ns, modem))
            self._now_ns = end_ns


def dwell_of(segments: Iterable[Segment], start_ns: int = 0, end_ns: float = float("inf")) -> Dwell:
    """Return the time in each state between two times."""
    dwell: Dwell = {}
    for segment in segments:
        overlap_ns = min(segment.end_ns, end_ns) - max(segment.start_ns, start_ns)
        if overlap_ns > 0:
            for state, share in segment.shares():
                dwell[state] = dwell.get(state, 0.0) + share * overlap_ns / 1e9
    return dwell
