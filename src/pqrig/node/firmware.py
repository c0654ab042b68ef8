"""Builds the reference firmware."""

import functools
from collections.abc import Sequence
from pathlib import Path

from pqrig.errors import RigError
from pqrig.image import Image, load_image
from pqrig.node.algorithms import ALGORITHMS
from pqrig.node.compiler import Component, Target, board_target, compile_objects, link
from pqrig.node.components import board, crypto, firmware_path, sources_in
from pqrig.node.probe import probe_scheme
from pqrig.toolchain.crates import crate_source

#: The sectors from 7 on hold keys and the record.
CODE_BYTES = 384 * 1024
#: A saved context with the FPU's registers, the frames above the scheme's, and a margin.
_WORKSPACE_OVERHEAD_BYTES = 512
_FOLDERS = ("core", "drivers", "modem", "mqtt", "node", "rtos")


@functools.cache
def reference_image() -> Image:
    """Return the firmware with its default libraries, building it on first use."""
    return load_image(build_firmware())


def build_firmware() -> Path:
    target = board_target()
    schemes = compile_objects(target, crypto(target))
    needs = _stack_needs(target, schemes)
    components = [board(), *_node(needs), _core_mqtt()]
    flags = [f"-Wl,--defsym=flash_bytes={CODE_BYTES}"]
    return link("node.elf", target, components, flags=flags, objects=schemes)


def node_includes() -> list[Path]:
    """Return where the node's own headers are."""
    return [firmware_path(folder) for folder in ("board", "crypto", *_FOLDERS)]


def _stack_needs(target: Target, schemes: Sequence[Path]) -> list[list[int]]:
    needs = []
    for algorithm in ALGORITHMS:
        measured = probe_scheme(target, algorithm, schemes).stack_bytes.values()
        if len(measured) != 3:
            raise RigError(f"{algorithm} does not work as this compiler built it; report this")
        needs.append([-(-size // 8) * 8 + _WORKSPACE_OVERHEAD_BYTES for size in measured])
    return needs


def _node(needs: list[list[int]]) -> list[Component]:
    kernel = crate_source("freertos-next") / "FreeRTOS-Kernel"
    port = kernel / "portable/GCC/ARM_CM4F"
    kernel_includes = [kernel / "include", port, firmware_path("rtos")]
    kernel_sources = ("tasks.c", "queue.c", "list.c", "portable/MemMang/heap_5.c")
    table = ",".join("{" + ",".join(map(str, row)) + "}" for row in needs)
    return [
        Component(
            sources=[*(kernel / name for name in kernel_sources), port / "port.c"],
            includes=kernel_includes,
        ),
        Component(
            sources=[source for folder in _FOLDERS for source in sources_in(folder)],
            includes=[*node_includes(), *kernel_includes],
        ),
        Component(
            sources=[firmware_path("libraries/stack_needs.c")],
            includes=node_includes(),
            flags=[f"-DSTACK_NEEDS={table}"],
        ),
    ]


def _core_mqtt() -> Component:
    library = crate_source("core-mqtt-sys") / "coreMQTT/source"
    return Component(
        sources=[library / "core_mqtt_serializer.c", firmware_path("libraries/core_mqtt_client.c")],
        includes=[library / "include", *node_includes()],
        flags=["-DMQTT_DO_NOT_USE_CUSTOM_CONFIG", "-DNDEBUG"],
    )
