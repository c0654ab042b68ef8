"""The QEMU engine."""

from collections.abc import Mapping

from pqrig.engines.base import MachineSpec, Step
from pqrig.engines.qemu.machine import QemuMachine
from pqrig.errors import InputError


class QemuEngine:
    """Implements `Engine`, with one process for each board."""

    name = "qemu"

    def __init__(self) -> None:
        self._machines: dict[str, QemuMachine] = {}

    def add_machine(self, spec: MachineSpec) -> QemuMachine:
        if spec.name in self._machines:
            raise InputError(f"two nodes are named {spec.name!r}; give each its own name")
        self._machines[spec.name] = QemuMachine(spec)
        return self._machines[spec.name]

    def remove_machine(self, name: str) -> None:
        """Free a board and its name."""
        self._machines.pop(name).close()

    def advance(self, deadlines_ns: Mapping[str, int]) -> dict[str, Step]:
        for name, deadline_ns in deadlines_ns.items():
            self._machines[name].start_step(deadline_ns)
        return {name: self._machines[name].finish_step() for name in deadlines_ns}

    def close(self) -> None:
        for name in list(self._machines):
            self.remove_machine(name)
