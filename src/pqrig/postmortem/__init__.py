"""Explains a fault or a timeout from a snapshot of the core."""

from pqrig.postmortem.reports import Whereabouts, explain_fault, find_whereabouts

__all__ = ["Whereabouts", "explain_fault", "find_whereabouts"]
