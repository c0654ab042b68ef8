"""Statistics of a series of counts."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

_FENCE_RANGES = 1.5


@dataclass(frozen=True)
class Summary:
    mean: int
    median: int
    q1: int
    q3: int
    min: int
    max: int
    #: The standard deviation of the samples, and 0 for a single one.
    stdev: int


def summarise(counts: Sequence[int]) -> Summary:
    q1, median, q3 = _quartiles(counts)
    stdev = statistics.stdev(counts) if len(counts) > 1 else 0
    figures = (statistics.fmean(counts), median, q1, q3, min(counts), max(counts), stdev)
    return Summary(*map(round, figures))


def within_fences(counts: Sequence[int]) -> list[bool]:
    """Say of each count whether Tukey's rule keeps it."""
    q1, _, q3 = _quartiles(counts)
    reach = _FENCE_RANGES * (q3 - q1)
    return [q1 - reach <= count <= q3 + reach for count in counts]


def _quartiles(counts: Sequence[int]) -> list[float]:
    if len(counts) == 1:
        return [counts[0]] * 3
    return statistics.quantiles(counts, method="inclusive")
