"""A trace averaged down to a size that is quick to align and fit."""

from dataclasses import dataclass

import numpy as np

from pqrig.calibration.trace import Trace


@dataclass(frozen=True)
class Bins:
    """Means over stretches of about `width_s`, each centred on its time. Gaps have no bins."""

    time_s: np.ndarray
    current_a: np.ndarray
    marker: np.ndarray | None
    width_s: float

    @classmethod
    def of(cls, trace: Trace, most: int) -> "Bins":
        samples = cls(trace.time_s, trace.current_a, trace.marker, trace.interval_s)
        return samples.coarser(trace.interval_s * np.ceil(len(trace.time_s) / most))

    def coarser(self, width_s: float) -> "Bins":
        if width_s <= self.width_s:
            return self
        slots = np.floor((self.time_s + self.width_s / 2) / width_s)
        starts = np.flatnonzero(np.diff(slots, prepend=-1))
        counts = np.diff(starts, append=len(slots))

        def means(values: np.ndarray) -> np.ndarray:
            return np.asarray(np.add.reduceat(values, starts, dtype=float) / counts)

        marker = None if self.marker is None else means(self.marker)
        return Bins(means(self.time_s), means(self.current_a), marker, width_s)
