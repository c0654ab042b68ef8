"""Calls of the functions that `MachineSpec.watched_functions` names."""

from dataclasses import dataclass

from pqrig.events.base import Event


@dataclass(frozen=True, slots=True, kw_only=True)
class FunctionSpan(Event):
    """A watched function returned. The counts run from its entry, whatever ran in between."""

    kind = "function"
    name: str
    start_ns: int
    #: QEMU has no cycles.
    cycles: int | None
    instructions: int
    active_ns: int
