"""The states in which a node draws a steady current, and the time that it spends in them."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias, get_args

from pqrig.events.board import McuMode, McuState
from pqrig.events.modem import ModemMode

ModemLoad: TypeAlias = ModemMode | Literal["transmit", "receive"]
MODEM_LOADS: tuple[ModemLoad, ...] = (*get_args(ModemMode), "transmit", "receive")
#: Those in which the modem transmits, and so draws its peak.
RADIO_LOADS: tuple[ModemLoad, ...] = ("associating", "dhcp", "transmit")


class McuLoad(NamedTuple):
    """What sets the MCU's current. The fields mean what they do in `McuState`."""

    mode: McuMode
    clock_hz: int = 0
    apb1_hz: int = 0
    apb2_hz: int = 0
    peripherals: tuple[str, ...] = ()
    flash_accelerator: bool = True
    adcs_on: int = 0
    low_power_regulator: bool = False
    flash_power_down: bool = False
    rtc_on: bool = False
    backup_regulator: bool = False

    @classmethod
    def of(cls, event: McuState) -> "McuLoad":
        """Keep only what matters in the event's mode, so that equal currents are one state."""
        return cls(event.mode, **{name: getattr(event, name) for name in _MATTERS[event.mode]})

    @property
    def name(self) -> str:
        clocked = self.mode in ("run", "sleep")
        return f"mcu.{self.mode}" + (f"@{self.clock_hz / 1e6:g}MHz" if clocked else "")


_CLOCKED = ("clock_hz", "apb1_hz", "apb2_hz", "peripherals", "flash_accelerator", "adcs_on")
_MATTERS: Mapping[McuMode, tuple[str, ...]] = {
    "run": _CLOCKED,
    "sleep": _CLOCKED,
    "stop": ("low_power_regulator", "flash_power_down", "adcs_on"),
    "standby": ("rtc_on", "backup_regulator"),
    "off": (),
}


class State(NamedTuple):
    """The whole node's state. A switching regulator's loss depends on the sum of the two."""

    mcu: McuLoad
    modem: ModemLoad

    @property
    def names(self) -> tuple[str, str]:
        return self.mcu.name, f"modem.{self.modem}"


#: Seconds spent in each state.
Dwell: TypeAlias = dict[State, float]


def add_dwell(total: Dwell, more: Mapping[State, float], times: float = 1.0) -> None:
    for state, seconds in more.items():
        total[state] = total.get(state, 0.0) + seconds * times
