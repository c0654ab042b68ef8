"""Replays workloads with costs measured in emulation, to find battery life."""
