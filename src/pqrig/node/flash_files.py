"""Flash contents as the files that programmers take."""

import io
from collections.abc import Mapping

from intelhex import IntelHex


def intel_hex(contents: Mapping[int, bytes]) -> str:
    """Return a HEX file of bytes by address."""
    image = IntelHex()
    for address, data in contents.items():
        image.puts(address, data)
    text = io.StringIO()
    image.write_hex_file(text)
    return text.getvalue()
