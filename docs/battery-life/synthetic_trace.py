"""Writes a SYNTHETIC INA219 log of an emulated run, to try `pqrig calibrate` without a board."""

import argparse
from pathlib import Path

import numpy as np

from pqrig.calibration.runs import saved_events
from pqrig.energy.timeline import Timeline

#: The board that the log pretends to be of. Each current is well away from the datasheet's.
TRUE_MA = {
    "mcu.run": 58.0,
    "mcu.sleep": 24.0,
    "mcu.stop": 0.62,
    "modem.off": 0.001,
    "modem.deep_sleep": 0.01,
    "modem.boot": 52.0,
    "modem.idle": 29.0,
    "modem.associating": 118.0,
    "modem.dhcp": 149.0,
    "modem.listening": 108.0,
    "modem.receive": 108.0,
    "modem.transmit": 240.0,
    "modem.modem_sleep": 26.0,
    "modem.light_sleep": 3.3,
}
START_S, CLOCK_RATE = 4.321, 1.0002
#: With a 0.1 ohm shunt. The noise is assumed: one step, and 0.5% of the reading.
STEP_MA, NOISE = 0.1, 0.005
ROWS_AT_ONCE = 100_000


def write_trace(run: Path, out: Path, rate_hz: float, seconds: float, part: str) -> None:
    timeline = Timeline()
    segments = [segment for event in saved_events(run) for segment in timeline.observe(event)]
    ends_s = np.array([segment.end_ns / 1e9 for segment in segments])
    levels_ma = np.array(
        [
            sum(
                share * TRUE_MA[name.partition("@")[0]]
                for state, share in segment.shares()
                for name in state.names
                if name.startswith(part)
            )
            for segment in segments
        ]
    )
    rng, count = np.random.default_rng(0), round(rate_hz * seconds)
    with out.open("w") as file:
        file.write("Synthetic data: no board was measured\ntime (ms),current (mA)\n")
        for first in range(0, count, ROWS_AT_ONCE):
            time_s = np.arange(first, min(first + ROWS_AT_ONCE, count)) / rate_hz
            true_ma = levels_ma[np.searchsorted(ends_s[:-1], START_S + CLOCK_RATE * time_s)]
            read_ma = rng.normal(true_ma, np.hypot(STEP_MA, NOISE * true_ma))
            file.writelines(
                map("{:.2f},{:.1f}\n".format, (time_s * 1e3).tolist(), read_ma.tolist())
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path, help="what `pqrig run --out` wrote")
    parser.add_argument("out", type=Path)
    parser.add_argument("--rate-hz", type=float, default=100)
    parser.add_argument("--seconds", type=float, default=85)
    parser.add_argument("--part", choices=("mcu", "modem"), default="", help="default: both")
    write_trace(**vars(parser.parse_args()))
