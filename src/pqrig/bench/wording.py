"""A bench result's JSON in words and columns, for the terminal and the report alike."""

from collections.abc import Mapping
from typing import Any

Document = Mapping[str, Any]

_STATISTICS = ("mean", "median", "q1", "q3", "min", "max")
_ROW_KEYS = ("scheme", "implementation", "operation", "payload_bytes")
_CHANGE_KEYS = (*_ROW_KEYS, "figure", "before", "after")
BASELINE_TITLES = (*(key.removesuffix("_bytes") for key in _CHANGE_KEYS), "change", "verdict")


def table(document: Document) -> tuple[list[str], list[list[object]]]:
    titles = [key.removesuffix("_bytes") for key in _ROW_KEYS]
    return [*titles, "runs", *_STATISTICS, "ms", "attempts", "stack"], [
        [
            *(row[key] for key in _ROW_KEYS),
            _runs(row),
            *(_counts(row)[name] for name in _STATISTICS),
            row["mean_ms"] and f"{row['mean_ms']:,.2f}",
            row["mean_attempts"] and f"{row['mean_attempts']:.2f}",
            row["stack_bytes"],
        ]
        for row in document["results"]
    ]


def notes(document: Document) -> list[str]:
    rows = document["results"]
    lines = []
    if outliers := sum(row["outliers"] for row in rows):
        lines.append(f"Outliers left out: {outliers}. That lowers the mean for signing.")
    errors = [
        _counts(row)["stdev"] / _counts(row)["mean"] / _runs(row) ** 0.5
        for row in rows
        if row["mean_attempts"] and _runs(row) > 1
    ]
    if errors:
        lines.append(
            f"Signing attempts are random, so a row's mean has a standard error of up to "
            f"{max(errors):.0%}; more --iterations narrow it."
        )
    return lines


def baseline_summary(baseline: Document) -> str:
    return (
        f"{baseline['regressions']} of {baseline['compared']} figures grew by more than "
        f"{baseline['tolerance_percent']:g}% over {baseline['file']}; "
        f"{len(baseline['changes'])} changed."
    )


def baseline_rows(baseline: Document) -> list[list[object]]:
    return [
        [
            *(change[key] for key in _CHANGE_KEYS),
            None if change["percent"] is None else f"{change['percent']:+.2f}%",
            "REGRESSION" if change["is_regression"] else "",
        ]
        for change in baseline["changes"]
    ]


def _counts(row: Document) -> Document:
    counts: Document = row["cycles"] or row["instructions"]
    return counts


def _runs(row: Document) -> int:
    return int(row["iterations"] - row["outliers"])
