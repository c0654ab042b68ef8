"""Write the board to a folder, for use in plain Renode: with cycle counts, without the modem."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="created if it is missing")


def run(arguments: argparse.Namespace) -> int:
    import shlex

    from pqrig.engines.renode.export import export_board

    launcher, script = export_board(arguments.folder.absolute())
    commands = f'$elf="/path/to/firmware.elf"; include "{script}"; start'
    print(shlex.join([str(launcher), "--console", "--disable-gui", "-e", commands]))
    return 0
