"""Renode with pqrig's cycle model and board."""

from pqrig.engines.renode.engine import RenodeEngine

__all__ = ["RenodeEngine"]
