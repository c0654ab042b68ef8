"""The host side of the reference firmware: its build, settings, keys, messages and console."""
