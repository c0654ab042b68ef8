"""Events that an engine observes on the microcontroller."""

from dataclasses import dataclass
from typing import Literal

from pqrig.events.base import Event

McuMode = Literal["run", "sleep", "stop", "standby", "off"]


@dataclass(frozen=True, slots=True, kw_only=True)
class McuState(Event):
    """The MCU's power mode or clocks changed.

    Run and Sleep alternate at every interrupt, which is too often to report, so both have mode
    `run`. `active_ns` tells them apart: it is the time spent executing since the machine started.
    """

    kind = "mcu_state"
    mode: McuMode
    clock_hz: int
    active_ns: int
    apb1_hz: int = 0
    apb2_hz: int = 0
    #: The peripherals whose clocks are on, by their names in RM0090: `GPIOA`, `DMA1`, `USART3`.
    peripherals: tuple[str, ...] = ()
    #: The instruction cache is on (ICEN).
    flash_accelerator: bool = True
    adcs_on: int = 0
    #: How Stop mode is entered (LPDS, FPDS).
    low_power_regulator: bool = False
    flash_power_down: bool = False
    #: What stays on in Standby (RTCEN, BRE).
    rtc_on: bool = False
    backup_regulator: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class PinChange(Event):
    """A watched GPIO output, such as `PB0`, changed level."""

    kind = "pin"
    pin: str
    high: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class FirmwareFault(Event):
    """The core took a HardFault or locked up."""

    kind = "fault"
    cause: str
    pc: int
