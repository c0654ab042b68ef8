"""Typed events in virtual time. Transcripts, assertions and energy are views of them."""
