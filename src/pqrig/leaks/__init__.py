"""Finds where a function's branches, addresses or cycles depend on secrets."""
