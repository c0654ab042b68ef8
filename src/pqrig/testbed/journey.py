"""One message's way from a node's outbox to its subscribers, and where its time went."""

from dataclasses import dataclass, field

from pqrig.events.host import Arrival, MessageOutcome, Outcome

#: `waiting` is what the others leave: the outbox, joining, resends and the firmware's own work.
STAGES = ("waiting", "signing", "uart", "network", "broker", "verifying")


@dataclass(slots=True)
class Downlink:
    """From the broker to one subscriber."""

    sent_ns: int
    #: When the subscriber's modem announced it. None for a subscriber on the host.
    at_modem_ns: int | None = None


@dataclass(slots=True)
class Journey:
    node: str
    seq: int
    queued_ns: int
    criticality: str | None = None
    payload_bytes: int | None = None
    algorithm: str | None = None
    sign_cycles: int | None = None
    sign_ns: int = 0
    message_bytes: int | None = None
    packet_bytes: int | None = None
    qos: int = 0
    #: The firmware has begun to send it.
    was_sent: bool = False
    transmissions: int = 0
    #: Of its first transmission.
    uart_ns: int = 0
    uplink_ns: int = 0
    at_broker_ns: int = 0
    digests: list[tuple[str | None, str | None]] = field(default_factory=list)
    downlinks: dict[str, Downlink] = field(default_factory=dict)
    #: When it left the outbox, and why if not because it was delivered.
    released_ns: int | None = None
    release_reason: str | None = None
    outcome: Outcome | None = None

    def report(self, time_ns: int, outcome: Outcome, reason: str | None) -> MessageOutcome:
        return MessageOutcome(
            time_ns=time_ns,
            node=self.node,
            seq=self.seq,
            outcome=outcome,
            reason=reason,
            queued_ns=self.queued_ns,
            criticality=self.criticality,
            algorithm=self.algorithm,
            sign_cycles=self.sign_cycles,
            sign_ns=self.sign_ns,
            payload_bytes=self.payload_bytes,
            message_bytes=self.message_bytes,
            packet_bytes=self.packet_bytes,
            transmissions=self.transmissions,
        )

    def arrival(self, subscriber: str, time_ns: int, accepted_ns: int, verify_ns: int) -> Arrival:
        """Describe its acceptance, which an event at `time_ns` reported."""
        received_ns = accepted_ns - verify_ns
        downlink = self.downlinks.get(subscriber, Downlink(self.at_broker_ns))
        at_modem_ns = min(downlink.at_modem_ns or received_ns, received_ns)
        stages_ns = {
            "signing": self.sign_ns,
            "uart": self.uart_ns + received_ns - at_modem_ns,
            "network": self.uplink_ns + at_modem_ns - downlink.sent_ns,
            "broker": downlink.sent_ns - self.at_broker_ns,
            "verifying": verify_ns,
        }
        waiting_ns = accepted_ns - self.queued_ns - sum(stages_ns.values())
        return Arrival(
            time_ns=time_ns,
            node=subscriber,
            publisher=self.node,
            seq=self.seq,
            algorithm=self.algorithm or "unsigned",
            qos=self.qos,
            payload_bytes=self.payload_bytes or 0,
            message_bytes=self.message_bytes or 0,
            packet_bytes=self.packet_bytes or 0,
            queued_ns=self.queued_ns,
            at_broker_ns=self.at_broker_ns,
            stages_ns={"waiting": waiting_ns, **stages_ns},
        )
