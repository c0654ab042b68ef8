"""Turns power states into current, charge and energy."""
