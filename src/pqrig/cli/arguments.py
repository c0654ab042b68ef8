"""Types for command-line options that several commands share."""

import argparse


def percentage(text: str) -> float:
    """Read `2`, `2%` or `0.5 %` as a number of percent."""
    try:
        value = float(text.strip().removesuffix("%"))
    except ValueError:
        value = -1
    if not 0 <= value <= 1e6:
        raise argparse.ArgumentTypeError(f"{text!r} is not a percentage; write one such as 2%")
    return value


def names(text: str) -> list[str]:
    """Read a list with commas. Use it with `action="extend"`."""
    return [name.strip() for name in text.split(",") if name.strip()]
