"""I2C and SPI devices written in Python. Virtual time stands still while one answers."""

from collections.abc import Mapping


class I2cDevice:
    """Subclass this, and override what the device needs."""

    #: The board's time, set before each call.
    now_ns = 0

    def acknowledges(self) -> bool:
        """Say whether the device answers to its address just now."""
        return True

    def write(self, data: bytes) -> None:
        """Take the bytes of one write, at its stop or repeated start."""

    def read(self) -> int:
        """Return the next byte of a read."""
        return 0xFF

    def finish(self) -> None:
        """The master sent a stop."""


class SpiDevice:
    """Subclass this, and override what the device needs."""

    #: The board's time, set before each call.
    now_ns = 0

    def exchange(self, byte: int) -> int:
        """Take a byte from the master, and return the one that crossed it on the wire."""
        return 0xFF

    def finish(self) -> None:
        """The chip select went high."""


Device = I2cDevice | SpiDevice


class _Registers:
    """Numbered registers, sent high byte first, and a pointer that moves on as they are used."""

    def __init__(self, values: Mapping[int, int], register_bytes: int) -> None:
        self.values = dict(values)
        self._register_bytes = register_bytes
        self.point_at(0)

    def point_at(self, register: int) -> None:
        self._position = register * self._register_bytes

    def take(self) -> int:
        register, shift = self._advance()
        return self.values.get(register, 0) >> shift & 0xFF

    def put(self, byte: int) -> None:
        register, shift = self._advance()
        self.values[register] = self.values.get(register, 0) & ~(0xFF << shift) | byte << shift

    def _advance(self) -> tuple[int, int]:
        register, index = divmod(self._position, self._register_bytes)
        self._position += 1
        return register % 256, 8 * (self._register_bytes - 1 - index)


class I2cRegisters(I2cDevice):
    """The usual I2C sensor: a write's first byte chooses the register, where reads then start."""

    def __init__(self, values: Mapping[int, int], register_bytes: int = 1) -> None:
        self._registers = _Registers(values, register_bytes)
        self._chosen = 0
        #: Change these between steps to change what the firmware reads.
        self.values = self._registers.values

    def write(self, data: bytes) -> None:
        self._chosen = data[0]
        self._registers.point_at(self._chosen)
        for byte in data[1:]:
            self._registers.put(byte)

    def read(self) -> int:
        return self._registers.take()

    def finish(self) -> None:
        self._registers.point_at(self._chosen)


class SpiRegisters(SpiDevice):
    """The usual SPI sensor: the first byte names the register, and has bit 7 set for a read."""

    def __init__(self, values: Mapping[int, int], register_bytes: int = 1) -> None:
        self._registers = _Registers(values, register_bytes)
        self._is_read: bool | None = None
        #: Change these between steps to change what the firmware reads.
        self.values = self._registers.values

    def exchange(self, byte: int) -> int:
        if self._is_read is None:
            self._is_read = byte >= 0x80
            self._registers.point_at(byte & 0x7F)
        elif self._is_read:
            return self._registers.take()
        else:
            self._registers.put(byte)
        return 0xFF

    def finish(self) -> None:
        self._is_read = None
