"""The parts from which the reference firmware, bench images and test images are built."""

from collections.abc import Sequence
from pathlib import Path

from pqrig.node.algorithms import LEVELS, Level
from pqrig.node.compiler import Component, Target
from pqrig.resources import resource
from pqrig.toolchain.crates import crate_source


def firmware_path(relative_path: str) -> Path:
    return resource("firmware") / relative_path


def sources_in(folder: str) -> list[Path]:
    return sorted(path for path in firmware_path(folder).iterdir() if path.suffix in (".c", ".S"))


def board() -> Component:
    """Return what implements firmware/board/board.h: enough for an image with no RTOS."""
    return Component(sources=sources_in("board"))


def crypto(
    target: Target,
    *,
    levels: Sequence[Level] = LEVELS,
    reduced_ram: bool = True,
    optimisation: str = "-O3",
) -> list[Component]:
    """Return what implements firmware/crypto/schemes.h, shake.h and sha256.h."""
    return [*hashes(target), *ml_dsa(target, levels, reduced_ram, optimisation), *classical()]


def hashes(target: Target) -> list[Component]:
    """Return SHAKE, on XKCP's Keccak."""
    keccak = _keccak(target)
    source = "inplace-32bi-armv7m-le-gcc.s" if target.is_board else "opt64.c"
    xkcp = crate_source("xkcp-sys") / "XKCP/lib"
    configuration = [] if target.is_board else [keccak / "lcu6", keccak.parent / "common"]
    return [
        Component(
            sources=[keccak / f"KeccakP-1600-{source}"],
            includes=[xkcp / "common", xkcp / "low/common", *configuration],
        ),
        Component(
            sources=[firmware_path("crypto/shake.c")],
            includes=[keccak, xkcp / "common", *configuration],
        ),
    ]


def ml_dsa(
    target: Target, levels: Sequence[Level], reduced_ram: bool, optimisation: str
) -> list[Component]:
    """Return mldsa-native. The first level carries the code that all levels share."""
    includes = [
        firmware_path("crypto"),
        firmware_path("crypto/mldsa"),
        crate_source("aws-lc-sys") / "aws-lc/crypto/fipsmodule/ml_dsa/mldsa",
    ]
    return [
        Component(
            sources=[firmware_path("crypto/mldsa/level.c")],
            includes=includes,
            flags=[
                optimisation if target.is_board else "-O1",
                f"-DMLD_CONFIG_PARAMETER_SET={level[-2:]}",
                f"-DMLD_CONFIG_MULTILEVEL_{'WITH' if level == levels[0] else 'NO'}_SHARED",
                *(["-DMLD_CONFIG_REDUCE_RAM"] if reduced_ram else []),
            ],
        )
        for level in levels
    ]


def classical() -> list[Component]:
    """Return ECDSA on micro-ecc, and SHA-256 and its HMAC on Mbed TLS."""
    micro_ecc = crate_source("micro-ecc-sys") / "micro-ecc"
    mbedtls = crate_source("mbedtls-sys-auto") / "vendor"
    unused_curves = ("secp160r1", "secp192r1", "secp224r1", "secp256k1")
    return [
        Component(
            sources=[
                micro_ecc / "uECC.c",
                mbedtls / "library/sha256.c",
                mbedtls / "library/platform_util.c",
                *(firmware_path(f"crypto/{name}.c") for name in ("ecdsa", "sha256")),
            ],
            includes=[micro_ecc, mbedtls / "include", firmware_path("crypto/config")],
            flags=[
                '-DMBEDTLS_CONFIG_FILE="mbedtls_config.h"',
                "-DuECC_OPTIMIZATION_LEVEL=3",
                "-DuECC_SQUARE_FUNC=1",
                *(f"-DuECC_SUPPORTS_{curve}=0" for curve in unused_curves),
            ],
        )
    ]


def _keccak(target: Target) -> Path:
    variant = "ARM" if target.is_board else "plain-64bits"
    return crate_source("xkcp-sys") / "XKCP/lib/low/KeccakP-1600" / variant
