"""Runs a lifetime estimate or a scenario for every combination of some settings."""
