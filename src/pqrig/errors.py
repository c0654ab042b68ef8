"""Failures that pqrig reports as one message and an exit status."""


class PqrigError(Exception):
    """A failure whose message names the cause and the cure."""

    exit_status = 3


class ExpectationError(PqrigError):
    """The firmware faulted, or did not do what was expected of it."""

    exit_status = 1


class InputError(PqrigError):
    """A file, argument or setting is wrong."""

    exit_status = 2


class RigError(PqrigError):
    """The testbed itself failed: a tool is missing, or one of its processes died."""

    exit_status = 3
