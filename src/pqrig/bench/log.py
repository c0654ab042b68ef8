"""Reads what a bench image prints, from an emulator or from a terminal program's log."""

import re
from dataclasses import dataclass, field

from pqrig.errors import InputError

_FORMAT = 1
HEADER = f"pqrig-bench format={_FORMAT}"
END = "pqrig-bench end"
# Terminal programs put a time or a marker in front of a line, so nothing is anchored at its start.
_HEADER = re.compile(r"pqrig-bench format=(?P<format>\d{1,9}) (?P<fields>.*)")
_SAMPLE = re.compile(
    r"\bsample (?P<operation>[\w+.-]+) n=(?P<iteration>\d{1,9})(?: payload=(?P<payload>\d{1,9}))?"
    r"(?: cycles=(?P<cycles>\d{1,18}))? stack=(?P<stack>\d{1,9}) out=(?P<digest>[0-9a-f]{16})\b"
)
_BUFFER = re.compile(r"\bbuffer (?P<name>\w+) at=(?P<at>[0-9a-f]{8}) bytes=(?P<size>\d{1,9})\b")
_ERROR = re.compile(r"pqrig-bench error: (.*)")
_HEADER_FIELDS = {
    **dict.fromkeys(("scheme", "implementation", "optimisation", "compiler", "code"), r"\S+"),
    **dict.fromkeys(("seed", "iterations", "wanted_hz", "clock_hz", "wait_states"), r"\d{1,20}"),
    "payloads": r"\d{1,9}(,\d{1,9})*",
    "flash_acr": r"[0-9a-f]{8}",
    "device": r"[0-9a-f]{8}",
}


@dataclass(frozen=True, kw_only=True)
class Sample:
    """One call of the code under test."""

    operation: str
    iteration: int
    payload_bytes: int | None
    #: None where there is no DWT, as on QEMU.
    cycles: int | None
    stack_bytes: int
    #: A hash of the call's output.
    digest: str
    #: These two are observed by the engine, so a board's log has neither.
    instructions: int | None = None
    attempts: int | None = None


@dataclass
class BenchLog:
    """One run of one image."""

    header: dict[str, str]
    samples: list[Sample] = field(default_factory=list)
    #: Address and size, by name.
    buffers: dict[str, tuple[int, int]] = field(default_factory=dict)
    error: str | None = None
    is_complete: bool = False
    #: The numbers of lines that began as a sample and could not be read.
    damaged_lines: list[int] = field(default_factory=list)


def parse_logs(text: str, source: str) -> list[BenchLog]:
    """Return each run in the text. `source` names it in errors."""
    logs: list[BenchLog] = []
    for number, line in enumerate(text.split("\n"), 1):
        if header := _HEADER.search(line):
            logs.append(BenchLog(_parse_header(header, f"{source}, line {number}")))
        elif logs and not logs[-1].is_complete:
            _parse_line(logs[-1], line, number)
    return logs


def _parse_header(header: re.Match[str], place: str) -> dict[str, str]:
    if int(header["format"]) != _FORMAT:
        raise InputError(f"{place}: a log of format {header['format']}; upgrade pqrig")
    fields = dict(word.partition("=")[::2] for word in header["fields"].split())
    for name, pattern in _HEADER_FIELDS.items():
        if not re.fullmatch(pattern, fields.get(name, "")):
            raise InputError(
                f"{place}: the header's {name} is missing or damaged; "
                "capture the log again, without wrapping its lines"
            )
    return fields


def _parse_line(log: BenchLog, line: str, number: int) -> None:
    if found := _SAMPLE.search(line):
        log.samples.append(
            Sample(
                operation=found["operation"],
                iteration=int(found["iteration"]),
                payload_bytes=int(found["payload"]) if found["payload"] else None,
                cycles=int(found["cycles"]) if found["cycles"] else None,
                stack_bytes=int(found["stack"]),
                digest=found["digest"],
            )
        )
    elif found := _BUFFER.search(line):
        log.buffers[found["name"]] = (int(found["at"], 16), int(found["size"]))
    elif found := _ERROR.search(line):
        log.error = found[1].strip()
    elif END in line:
        log.is_complete = True
    elif "sample " in line or " out=" in line:
        log.damaged_lines.append(number)
