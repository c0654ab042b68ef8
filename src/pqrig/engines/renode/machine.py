"""One board in Renode."""

import base64
from typing import Any

from pqrig.engines.base import REACTION_NS, MachineSpec, Step
from pqrig.engines.renode.calls import tracking_request
from pqrig.engines.renode.link import Link
from pqrig.events.base import Event
from pqrig.events.board import (
    BoardWarning,
    FirmwareFault,
    McuReset,
    McuState,
    PinChange,
    UnmodelledRegister,
)
from pqrig.events.function import FunctionSpan
from pqrig.image import FLASH_START
from pqrig.resources import resource
from pqrig.seeds import derive_seed
from pqrig.uart import UartBurst

_EVENT_TYPES: dict[str, type[Event]] = {
    event.kind: event
    for event in (FunctionSpan, McuState, McuReset, PinChange, BoardWarning, UnmodelledRegister)
}


class RenodeMachine:
    """Implements `Machine`."""

    def __init__(self, link: Link, board_id: int, spec: MachineSpec) -> None:
        self.board_id = board_id
        self._link = link
        self._name = spec.name
        link.request(
            add={
                "id": board_id,
                "platform": resource("platforms/stm32f407.repl").read_text(),
                "seed": derive_seed(spec.seed, "board", spec.name),
                "uarts": spec.uarts,
                "quiet_uarts": spec.quiet_uarts,
                "reaction_ns": REACTION_NS,
            }
        )
        self._write(FLASH_START, spec.image.flash)
        for address, data in spec.flash_overlays.items():
            self._write(address, data)
        for setting, value in spec.timing.items():
            self.post("board", "configure_timing", setting=setting, value=int(value))
        if tracking := tracking_request(spec):
            self.post("board", "track_calls", **tracking)
        for pin in spec.watched_pins:
            self.post("chip", "watch_pin", pin=pin)
        self.post("chip", "set_crystal", hz=spec.crystal_hz)
        self.call("board", "power_on")

    def send_uart(self, port: str, burst: UartBurst) -> None:
        data = base64.b64encode(burst.data).decode()
        self.post(port, "receive", start_ns=burst.start_ns, byte_ns=burst.byte_ns, data=data)

    def read_memory(self, address: int, size_bytes: int) -> bytes:
        return base64.b64decode(self.call("board", "read", address=address, size_bytes=size_bytes))

    def inject_rng_error(self) -> None:
        self.post("rng", "seed_error")

    def post(self, peripheral: str, command: str, **arguments: object) -> None:
        """Send a command to a peripheral with the next request."""
        self._link.post(self.board_id, peripheral, command, arguments)

    def call(self, peripheral: str, command: str, **arguments: object) -> Any:
        """Send a command to a peripheral now, and return its result."""
        self.post(peripheral, command, **arguments)
        return self._link.request().get("result")

    def parse_step(self, step: dict[str, Any]) -> Step:
        return Step(
            now_ns=step["now_ns"],
            idle_until_ns=step["idle_until_ns"],
            cycles=step["cycles"],
            instructions=step["instructions"],
            active_ns=step["active_ns"],
            uart_output=[
                (port, UartBurst(start_ns, byte_ns, base64.b64decode(data)))
                for port, start_ns, byte_ns, data in step["uart"]
            ],
            events=[self._event(fields.pop("kind"), fields) for fields in step["events"]],
        )

    def _event(self, kind: str, fields: dict[str, Any]) -> Event:
        if kind == FirmwareFault.kind:
            return FirmwareFault(
                node=self._name, time_ns=fields["time_ns"], cause="HardFault", pc=fields["core"][15]
            )
        if kind == McuState.kind:
            fields["peripherals"] = tuple(fields["peripherals"])
        return _EVENT_TYPES[kind](node=self._name, **fields)

    def _write(self, address: int, data: bytes) -> None:
        self.post("board", "write", address=address, data=base64.b64encode(data).decode())
