"""The firmware's side of the channel, for the board or the host."""

from pqrig.node.compiler import Component
from pqrig.node.components import firmware_path, sources_in
from pqrig.schemes.catalogue import KEMS
from pqrig.schemes.components import scheme_components
from pqrig.toolchain.crates import crate_source

_MBEDTLS_SOURCES = ("chacha20", "chachapoly", "constant_time", "hkdf", "md", "poly1305")
_MBEDTLS_CONFIG = '-DMBEDTLS_CONFIG_FILE="channel_mbedtls_config.h"'


def channel_components() -> list[Component]:
    """Return firmware/channel and what it needs beyond `node.components.crypto`."""
    mbedtls = crate_source("mbedtls-sys-auto") / "vendor"
    includes = [*map(firmware_path, ("channel", "crypto", "schemes")), mbedtls / "include"]
    return [
        *scheme_components([*KEMS, "falcon-512", "falcon-1024"]),
        Component(
            sources=[mbedtls / f"library/{name}.c" for name in _MBEDTLS_SOURCES],
            includes=includes,
            flags=[_MBEDTLS_CONFIG, "-Dcalloc=hmac_calloc", "-Dfree=hmac_free"],
        ),
        Component(sources=sources_in("channel"), includes=includes, flags=[_MBEDTLS_CONFIG]),
    ]
