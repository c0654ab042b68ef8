"""Emulators that run a firmware image, behind one interface."""
