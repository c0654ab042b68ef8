"""A Renode process and the pipe to it. `renode/Link/Link.cs` describes the messages."""

import json
import select
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NoReturn

from pqrig.engines.renode.build import models_assembly
from pqrig.errors import InputError, RigError
from pqrig.processes import Child
from pqrig.toolchain import programs

#: A watchdog on the process, in wall time. It has no bearing on results.
_SILENCE_LIMIT_S = 900
_LOG_LINES = 5


class Link:
    """Sends requests to a private Renode, one at a time."""

    def __init__(self) -> None:
        assembly = models_assembly()
        self._folder = tempfile.TemporaryDirectory(prefix="pqrig-renode-")
        self._log = Path(self._folder.name) / "renode.log"
        self._calls: list[list[Any]] = []
        environment = {
            **programs.dotnet_environment(),
            "DOTNET_STARTUP_HOOKS": str(assembly),
            "DOTNET_EnableDiagnostics": "0",
            "TMPDIR": self._folder.name,
            "XDG_CONFIG_HOME": self._folder.name,
        }
        with self._log.open("wb") as log:
            self._process = Child(
                [programs.dotnet(), "exec", programs.renode_folder() / "Renode.dll"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=environment,
                cwd=self._folder.name,
            )

    @property
    def pid(self) -> int:
        return self._process.pid

    def post(self, board: int, peripheral: str, command: str, arguments: dict[str, Any]) -> None:
        """Queue a call to go with the next request."""
        self._calls.append([board, peripheral, command, arguments])

    def request(self, **parts: object) -> dict[str, Any]:
        """Send the queued calls with these parts, and return the reply."""
        assert self._process.stdin
        assert self._process.stdout
        if self._calls:
            parts["calls"], self._calls = self._calls, []
        try:
            self._process.stdin.write(json.dumps(parts).encode() + b"\n")
            self._process.stdin.flush()
        except BrokenPipeError:
            self._died()
        poller = select.poll()
        poller.register(self._process.stdout, select.POLLIN)
        if not poller.poll(_SILENCE_LIMIT_S * 1000):
            raise RigError(f"Renode gave no answer for {_SILENCE_LIMIT_S} s; run `pqrig doctor`")
        line = self._process.stdout.readline()
        if not line.endswith(b"\n"):
            self._died()
        reply: dict[str, Any] = json.loads(line)
        if "error" in reply:
            if reply["refused"]:
                raise InputError(reply["error"])
            raise RigError(f"Renode failed: {reply['error']}")
        return reply

    def close(self) -> None:
        self._process.stop(grace_s=0)
        self._folder.cleanup()

    def _died(self) -> NoReturn:
        status = self._process.wait()
        how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        said = self._log.read_text(errors="replace").strip().splitlines()[:_LOG_LINES]
        raise RigError("\n".join([f"Renode {how}; run again, or try `pqrig doctor`", *said]))
