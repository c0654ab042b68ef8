"""Why a certificate, a handshake or a record is refused."""

from typing import Literal, get_args

#: By position from 1, these are the firmware's `enum refusal` and the code in an alert.
Reason = Literal[
    "malformed",
    "unexpected",
    "downgrade",
    "untrusted",
    "not-an-issuer",
    "expired",
    "not-yet-valid",
    "wrong-peer",
    "unknown-peer",
    "bad-signature",
    "bad-finished",
    "bad-record",
]
REASONS: tuple[Reason, ...] = get_args(Reason)


class RefusedError(Exception):
    def __init__(self, reason: Reason, *, by_peer: bool = False) -> None:
        super().__init__(reason)
        self.reason = reason
        #: The other end said so in an alert, which is not authenticated.
        self.by_peer = by_peer
