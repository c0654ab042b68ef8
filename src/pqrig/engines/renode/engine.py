"""The Renode engine."""

import itertools
from collections.abc import Mapping

from pqrig.engines.base import MachineSpec, Step
from pqrig.engines.renode.link import Link
from pqrig.engines.renode.machine import RenodeMachine
from pqrig.errors import InputError


class RenodeEngine:
    """Implements `Engine`: any number of boards in one Renode process."""

    name = "renode"

    def __init__(self) -> None:
        self._link = Link()
        self._machines: dict[str, RenodeMachine] = {}
        self._board_ids = itertools.count()

    @property
    def pid(self) -> int:
        return self._link.pid

    def add_machine(self, spec: MachineSpec) -> RenodeMachine:
        if spec.name in self._machines:
            raise InputError(f"two nodes are named {spec.name!r}; give each its own name")
        machine = RenodeMachine(self._link, next(self._board_ids), spec)
        self._machines[spec.name] = machine
        return machine

    def remove_machine(self, name: str) -> None:
        """Free a board and its name."""
        self._link.request()
        self._link.request(remove=self._machines.pop(name).board_id)

    def advance(self, deadlines_ns: Mapping[str, int]) -> dict[str, Step]:
        runs = [(self._machines[name].board_id, until) for name, until in deadlines_ns.items()]
        steps = self._link.request(advance=runs)["steps"]
        return {
            name: self._machines[name].parse_step(step)
            for name, step in zip(deadlines_ns, steps, strict=True)
        }

    def close(self) -> None:
        self._link.close()
