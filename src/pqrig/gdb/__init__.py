"""A GDB server for one emulated board, on loopback."""

from pqrig.gdb.server import DebuggerQuitError, GdbServer

__all__ = ["DebuggerQuitError", "GdbServer"]
