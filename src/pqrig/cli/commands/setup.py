"""Install and build what is missing, so that everything works offline afterwards.

Renode, Mosquitto, the C sources and all builds go into a per-user cache. apt is used only for a
compiler or QEMU that is not on PATH. Other commands set up what they need on first use.
"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """There are none."""


def run(arguments: argparse.Namespace) -> int:
    from pqrig.progress import announce
    from pqrig.toolchain.cache import cache_root
    from pqrig.toolchain.components import set_up

    set_up()
    announce(f"everything is set up in {cache_root()}")
    return 0
