"""A computer on the virtual network, whose cryptography takes the stated time."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Self

from pqrig.agenda import Agenda
from pqrig.schemes.computer import Computer, seeded_random

if TYPE_CHECKING:
    from pqrig.testbed.bed import Testbed


class Host:
    """It does one thing at a time, so handshakes that arrive together wait for each other."""

    def __init__(self, name: str, agenda: Agenda, computer: Computer, epoch_s: int) -> None:
        self.name = name
        self.agenda = agenda
        self.computer = computer
        self._epoch_s = epoch_s
        self._paid_ns = 0
        self._busy_until_ns = 0

    @classmethod
    def in_testbed(cls, name: str, bed: "Testbed") -> Self:
        scenario = bed.scenario
        computer = Computer(seeded_random(scenario.seed, "host", name), scenario.host_times)
        return cls(name, bed.agenda, computer, scenario.epoch_s)

    def now_s(self) -> int:
        return self._epoch_s + self.agenda.now_ns // 10**9

    def when_done(self, action: Callable[[], None], node: str | None = None) -> None:
        """Run an action, which may reach `node`, once all computing so far has had its time."""
        owed_ns, self._paid_ns = self.computer.spent_ns - self._paid_ns, self.computer.spent_ns
        self._busy_until_ns = max(self._busy_until_ns, self.agenda.now_ns) + owed_ns
        self.agenda.at(self._busy_until_ns, action, node)

    def ns_until(self, unix_s: int) -> int:
        return max(0, (unix_s - self._epoch_s) * 10**9 - self.agenda.now_ns)
