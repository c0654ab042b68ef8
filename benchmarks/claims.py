"""`pqrig claims` with no cached experiment, and again with all of them cached."""

import json
import subprocess
import sys
import time

from support.runs import Targets

from pqrig.claims import load_claims

targets = Targets()
for what, options, limit_s in (("fresh", ["--fresh"], 900), ("cached", [], 10)):
    started_s = time.monotonic()
    command = [sys.executable, "-m", "pqrig", "claims", "--json", *options]
    claims = json.loads(subprocess.check_output(command))["claims"]
    wall_s = time.monotonic() - started_s
    targets.check(f"claims, {what}", f"{wall_s:.0f} s", f"{limit_s} s", wall_s < limit_s)
measured = sum(claim["measured"] not in (None, "undefined") for claim in claims)
targets.check("claims with a figure", str(measured), "all", measured == len(load_claims()))
sys.exit(targets.exit_status)
