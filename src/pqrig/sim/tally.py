"""What a replay came to: the time in each phase, and what became of the messages."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

_PERCENTILES = {"p50": 0.5, "p95": 0.95, "p99": 0.99}


@dataclass
class Tally:
    """Counts are fractions once tallies have been weighted."""

    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    signatures: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    signing_s: float = 0.0
    messages: float = 0.0
    dropped: float = 0.0
    #: Of delivered messages, in groups with a weight each. A replay appends to the first.
    latencies_s: list[tuple["array[float]", float]] = field(
        default_factory=lambda: [(array("d"), 1.0)]
    )

    @classmethod
    def mixed(cls, parts: Iterable[tuple["Tally", float]]) -> "Tally":
        """Return the sum of tallies, each stretched to last the given seconds."""
        total = cls()
        for tally, seconds in parts:
            if seconds > 0:
                total.add(tally, seconds / tally.duration_s)
        return total

    @property
    def duration_s(self) -> float:
        return sum(self.seconds.values())

    def add(self, other: "Tally", weight: float = 1.0) -> None:
        for mine, theirs in ((self.seconds, other.seconds), (self.signatures, other.signatures)):
            for name, amount in theirs.items():
                mine[name] += amount * weight
        self.signing_s += other.signing_s * weight
        self.messages += other.messages * weight
        self.dropped += other.dropped * weight
        self.latencies_s += [(group, own * weight) for group, own in other.latencies_s]

    def latency_ms(self) -> dict[str, float]:
        """Return the mean, percentiles and maximum, or nothing if no message was delivered."""
        values_ms = 1e3 * np.concatenate([group for group, _ in self.latencies_s])
        if not values_ms.size:
            return {}
        weights = np.concatenate([np.full(len(group), own) for group, own in self.latencies_s])
        ranks = list(_PERCENTILES.values())
        ranked_ms = np.quantile(values_ms, ranks, weights=weights, method="inverted_cdf")
        return {
            "mean": float(np.average(values_ms, weights=weights)),
            **dict(zip(_PERCENTILES, ranked_ms.tolist(), strict=True)),
            "max": float(values_ms.max()),
        }
