"""Emulators that run a firmware image, behind one interface."""

import importlib
from typing import TYPE_CHECKING

from pqrig.errors import InputError

if TYPE_CHECKING:
    from pqrig.engines.base import Engine

ENGINE_NAMES = ("renode", "qemu")


def open_engine(name: str) -> "Engine":
    """Start `renode` or `qemu`. The caller closes it, as with `contextlib.closing`."""
    if name not in ENGINE_NAMES:
        raise InputError(f"no engine {name!r}; choose {' or '.join(ENGINE_NAMES)}")
    module = importlib.import_module(f"{__name__}.{name}")
    engine: Engine = getattr(module, f"{name.capitalize()}Engine")()
    return engine
