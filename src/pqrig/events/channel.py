"""Events of fronts, and of a farm's gateways and server."""

from dataclasses import dataclass

from pqrig.events.base import Event


@dataclass(frozen=True, slots=True, kw_only=True)
class ChannelOpened(Event):
    """The front `node` completed a handshake with the client on the link `client`."""

    kind = "channel_opened"
    client: str
    method: str
    level: int
    #: The name in the client's certificate. None for an anonymous client.
    subject: str | None
    #: As the client sees them. A packet is a TCP segment with data.
    sent_bytes: int
    received_bytes: int
    packets: int
    #: The front's share, at the scenario's `host_times`.
    computing_ns: int


@dataclass(frozen=True, slots=True, kw_only=True)
class ChannelRefused(Event):
    """A host peer ended a channel to `peer`, or was told in an alert why `peer` had."""

    kind = "channel_refused"
    peer: str
    reason: str
    by_peer: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class CertificateRenewed(Event):
    """`node` issued a new certificate."""

    kind = "certificate_renewed"
    subject: str
    not_after_s: int


@dataclass(frozen=True, slots=True, kw_only=True)
class AggregateSigned(Event):
    """A gateway signed the readings that it had verified."""

    kind = "aggregate_signed"
    seq: int
    readings: int
    algorithm: str
    size_bytes: int


@dataclass(frozen=True, slots=True, kw_only=True)
class AggregateVerdict(Event):
    """The server judged an aggregate. `reason` is None if it accepted it."""

    kind = "aggregate_verdict"
    topic: str
    reason: str | None
    readings: int
