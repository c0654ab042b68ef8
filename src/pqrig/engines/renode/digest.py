"""Names the cycle model's rules as they stand, so that counts stored from other ones show."""

import functools
import hashlib
import re

from pqrig.common.resources import resource

#: The files that decide what things cost. The others join them to the emulator.
_FILES = (
    *("rules.def", "costs.h", "decode.c", "decode_fpu.c", "pipeline.c", "pipeline.h"),
    *("fetch.c", "load_store.c", "bus_matrix.c", "accelerator.c", "accelerator.h"),
)
_LAYOUT = re.compile(r"/\*.*?\*/|\s+|\\$", re.DOTALL | re.MULTILINE)


@functools.cache
def model_digest() -> str:
    """Comments and white space do not change it."""
    code = "".join(resource(f"timing/{name}").read_text("utf-8") for name in _FILES)
    return hashlib.sha256(_LAYOUT.sub("", code).encode()).hexdigest()[:8]
