"""A bench result for the terminal."""

from collections.abc import Mapping
from typing import Any

from pqrig.cli.output import print_table
from pqrig.text import printable

_STATISTICS = ("mean", "median", "q1", "q3", "min", "max")


def print_bench(document: Mapping[str, Any]) -> None:
    rows = document["results"]
    unit = "cycles" if rows[0]["cycles"] else "instructions"
    compiler = document["images"][0]["compiler"]
    if unit == "cycles":
        clock = f"{document['clock_hz'] / 1e6:g} MHz, {document['wait_states']} wait states"
        print(f"Cycles on an emulated STM32F407 at {clock}")
    else:
        print("Instructions on QEMU, which counts no cycles")
    print(f"{compiler}, {document['optimisation']}, seed {document['seed']}\n")
    print_table(
        (
            *("scheme", "implementation", "operation", "payload", "runs"),
            *(*_STATISTICS, "ms", "mJ", "attempts", "stack"),
        ),
        (
            (
                *(row[key] for key in ("scheme", "implementation", "operation", "payload_bytes")),
                row["iterations"] - row["outliers"],
                *(row[unit][name] for name in _STATISTICS),
                row["mean_ms"] and f"{row['mean_ms']:,.2f}",
                row["energy_mj"] and f"{row['energy_mj']:,.2f}",
                row["mean_attempts"] and f"{row['mean_attempts']:.2f}",
                row["stack_bytes"],
            )
            for row in rows
        ),
    )
    print()
    keys = ("scheme", "implementation", "flash_bytes", "ram_bytes")
    print_table(
        ("scheme", "implementation", "flash", "RAM", "public key", "secret key", "output"),
        ([*(image[key] for key in keys), *_sizes(image)] for image in document["images"]),
    )
    print("\nSizes are in bytes. RAM is static data, buffers and the deepest stack.")
    if unit == "cycles":
        print(f"Energy is the MCU's alone, at the datasheet's {document['power_mw']:g} mW.")
    for image in document["images"]:
        if image["shortfall_bytes"]:
            print(
                f"{image['scheme']}/{image['implementation']} does not fit in "
                f"{document['ram_budget_bytes']:,} bytes: {image['shortfall_bytes']:,} short."
            )
    if outliers := sum(row["outliers"] for row in rows):
        print(f"{outliers} samples were left out as outliers, which lowers the mean for signing.")
    if errors := [_error_of_mean(row, unit) for row in rows if _shows_spread(row)]:
        print(
            f"Attempts are random, so signing means have standard errors up to {max(errors):.0%}."
        )
    if "baseline" in document:
        _print_baseline(document["baseline"])


def _sizes(image: Mapping[str, Any]) -> list[int | None]:
    sizes = image["buffer_bytes"]
    output_bytes = sizes.get("signature") or sizes.get("ciphertext")
    return [sizes.get("public_key"), sizes.get("secret_key"), output_bytes]


def _shows_spread(row: Mapping[str, Any]) -> bool:
    return bool(row["mean_attempts"] and row["iterations"] > 1)


def _error_of_mean(row: Mapping[str, Any], unit: str) -> float:
    runs = row["iterations"] - row["outliers"]
    return float(row[unit]["stdev"] / row[unit]["mean"] / runs**0.5)


def _print_baseline(baseline: Mapping[str, Any]) -> None:
    print(
        f"\nAgainst {printable(baseline['file'])}: {len(baseline['changes'])} of "
        f"{baseline['compared']} figures changed, and {baseline['regressions']} grew by more than "
        f"{baseline['tolerance_percent']:g}%."
    )
    keys = ("scheme", "implementation", "operation", "payload_bytes", "figure", "before", "after")
    if baseline["changes"]:
        print_table(
            (*(key.removesuffix("_bytes") for key in keys), "change", ""),
            (
                (
                    *(change[key] for key in keys),
                    None if change["percent"] is None else f"{change['percent']:+.2f}%",
                    "REGRESSION" if change["is_regression"] else "",
                )
                for change in baseline["changes"]
            ),
        )
    if baseline["not_in_baseline"]:
        print(f"Not in the baseline: {', '.join(baseline['not_in_baseline'])}")
