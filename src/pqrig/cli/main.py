"""Parses the command line and turns failures into messages and exit statuses."""

import argparse
import importlib
import pkgutil
import shlex
import signal
import sys
from collections.abc import Sequence
from types import FrameType

from pqrig.cli import commands
from pqrig.errors import PqrigError, RigError

INTERRUPTED_STATUS = 130


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="pqrig", description="A testbed for post-quantum MQTT devices."
    )
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for found in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{found.name}")
        description = module.__doc__ or ""
        subparser = subparsers.add_parser(
            found.name, help=description.partition("\n")[0], description=description
        )
        module.add_arguments(subparser)
        subparser.set_defaults(command=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    signal.signal(signal.SIGTERM, _interrupt)
    try:
        arguments = build_parser().parse_args(argv)
        arguments.command_line = shlex.join(["pqrig", *(sys.argv[1:] if argv is None else argv)])
        return int(arguments.command(arguments))
    except PqrigError as error:
        print(f"pqrig: {error}", file=sys.stderr)
        return error.exit_status
    except OSError as error:
        print(f"pqrig: {error}", file=sys.stderr)
        return RigError.exit_status
    except KeyboardInterrupt:
        print("pqrig: interrupted", file=sys.stderr)
        return INTERRUPTED_STATUS


def _interrupt(_signal_number: int, _frame: FrameType | None) -> None:
    raise KeyboardInterrupt
