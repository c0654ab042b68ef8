"""Times an operation on this machine."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

from pqrig.errors import InputError

MAX_ITERATIONS = 100_000
#: Sampling of one operation stops after this much CPU time, however few samples there are.
_BUDGET_NS = 5 * 10**9


@dataclass(frozen=True, slots=True)
class Timing:
    samples_ns: tuple[int, ...]

    @property
    def mean_ns(self) -> float:
        return statistics.fmean(self.samples_ns)

    @property
    def median_ns(self) -> float:
        return statistics.median(self.samples_ns)

    def to_json(self) -> dict[str, float]:
        return {
            "mean_us": self.mean_ns / 1000,
            "median_us": self.median_ns / 1000,
            "min_us": min(self.samples_ns) / 1000,
            "max_us": max(self.samples_ns) / 1000,
            "samples": len(self.samples_ns),
        }


def check_iterations(iterations: int) -> None:
    if not 1 <= iterations <= MAX_ITERATIONS:
        raise InputError(f"cannot run {iterations} iterations; give 1 to {MAX_ITERATIONS:,}")


def measure(operation: Callable[[], object], iterations: int) -> Timing:
    """Return the CPU time of each call, which other programs' load hardly changes."""
    check_iterations(iterations)
    samples: list[int] = []
    deadline_ns = time.thread_time_ns() + _BUDGET_NS
    while len(samples) < iterations and (start_ns := time.thread_time_ns()) < deadline_ns:
        operation()
        samples.append(time.thread_time_ns() - start_ns)
    return Timing(tuple(samples))
