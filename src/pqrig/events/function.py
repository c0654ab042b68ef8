"""Calls of the functions that `MachineSpec.watched_functions` names."""

from dataclasses import dataclass

from pqrig.events.base import Event


@dataclass(frozen=True, slots=True, kw_only=True)
class FunctionSpan(Event):
    """A watched function returned.

    The counts run from its first instruction to its return, callees included. On Renode they leave
    out sleep, and the handlers and tasks that interrupted it; QEMU cannot tell those apart.
    """

    kind = "function"
    name: str
    start_ns: int
    #: QEMU has no cycles.
    cycles: int | None
    instructions: int
    active_ns: int
    #: How far the stack grew below where it was at the call. Not known on QEMU.
    stack_bytes: int | None = None
