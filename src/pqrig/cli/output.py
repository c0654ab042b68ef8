"""What commands print on standard output, and save."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from pqrig.progress import announce
from pqrig.text import printable

JSON_FORMAT = 1
_NUMBER = re.compile(r"[-+]?[0-9][0-9,.]*( ?[A-Za-zµ%]+)?|-?")


def format_json(document: Mapping[str, object]) -> str:
    return json.dumps({"format": JSON_FORMAT, **document}, indent=2, allow_nan=False) + "\n"


def print_json(document: Mapping[str, object]) -> None:
    """Print the one object of `--json`, with its format version."""
    print(format_json(document), end="")


def save_result(folder: Path, kind: str, document: Mapping[str, object], command: str) -> None:
    """Write the `result.json` and `report.html` of `--out`. `kind` names the report's page."""
    from pqrig.files import write_atomically
    from pqrig.report import write_report

    write_atomically(folder / "result.json", format_json(document))
    write_report(kind, document, folder / "report.html", command)
    announce(f"wrote result.json and report.html in {printable(str(folder))}")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns, numbers to the right. No cell is cut or wrapped, so `grep` works."""
    lines = [list(header), *([format_cell(value) for value in row] for row in rows)]
    columns = []
    for column in zip(*lines, strict=True):
        width = max(map(len, column))
        to_right = all(map(is_numeric, column[1:]))
        columns.append([cell.rjust(width) if to_right else cell.ljust(width) for cell in column])
    for line in zip(*columns, strict=True):
        print("  ".join(line).rstrip())


def is_numeric(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def format_cell(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:,}" if type(value) is int else printable(str(value))
