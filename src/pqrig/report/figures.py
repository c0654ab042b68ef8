"""Numbers as a reader wants them: three significant digits, in a unit of the right size."""

import math

_PREFIXES = ((1e9, "G"), (1e6, "M"), (1e3, "k"), (1, ""), (1e-3, "m"), (1e-6, "µ"), (1e-9, "n"))


def rounded(value: float) -> str:
    decimals = max(0, 2 - math.floor(math.log10(abs(value)))) if value else 0
    return f"{value:,.{min(decimals, 9)}f}"


def quantity(value: float | None, unit: str) -> str | None:
    """Return `12.3 mJ` for 0.01234 and `J`."""
    if value is None:
        return None
    size, prefix = next((each for each in _PREFIXES if abs(value) >= each[0]), (1, ""))
    return f"{rounded(value / size)} {prefix}{unit}".strip()


def duration(seconds: float) -> str:
    for size_s, unit in ((86_400, "days"), (3600, "h"), (60, "min")):
        if seconds >= 2 * size_s:
            return f"{rounded(seconds / size_s)} {unit}"
    return quantity(seconds, "s") or ""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
