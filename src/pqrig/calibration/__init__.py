"""Fits the currents of the energy model to a trace measured on a real node."""
