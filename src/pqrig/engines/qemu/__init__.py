"""QEMU's netduinoplus2: a second opinion that counts instructions, never cycles."""

from pqrig.engines.qemu.engine import QemuEngine

__all__ = ["QemuEngine"]
