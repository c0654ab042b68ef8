"""Generates the Cortex-M4 assembly of the tuned crypto. docs/crypto.md gives the design."""
