"""Calls single functions of firmware on an emulated board."""
