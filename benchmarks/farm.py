"""The farm's time and memory, its second run with ML-DSA alone included."""

import sys
import tempfile
from pathlib import Path

from support.runs import Targets, measure

READINGS = 5 * 8 * 4

targets = Targets()
with tempfile.TemporaryDirectory() as scratch:
    smallest = ("--set=farm.gateways=1", "--set=farm.sensors_per_gateway=1", "--duration=6s")
    measure(Path(scratch), "farm", *smallest)  # Builds what is missing.
    farm = measure(Path(scratch), "farm")

figure = f"{farm.wall_s:.1f} s, {farm.cpu_s:.1f} s of CPU"
targets.check("farm, time", figure, "120 s", farm.wall_s < 120)
targets.check("farm, memory", f"{farm.peak_gb:.2f} GB", "2 GB", farm.peak_gb < 2)
targets.all_verified("farm", farm)
mixed = farm.result["farm"]
for name, figures in (("mixed", mixed), ("ML-DSA alone", mixed["baseline"])):
    verified = figures["readings_verified"]
    figure = f"{verified} readings in {figures['total_bytes']:,} bytes"
    targets.check(f"farm, {name}, at the server", figure, f"{READINGS}", verified == READINGS)
sys.exit(targets.exit_status)
