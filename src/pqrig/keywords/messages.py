"""Keywords for MQTT, and for the reference firmware's signed messages."""

from datetime import timedelta

from robot.utils import DotDict

from pqrig.broker.client import HostClient
from pqrig.broker.traps import flip_bit
from pqrig.errors import InputError
from pqrig.events.host import Arrival, HostVerdict
from pqrig.events.network import Direction, MqttPacket
from pqrig.keywords.base import Session, as_result, to_ns
from pqrig.keywords.serial import groups, searcher
from pqrig.node.algorithms import Protection
from pqrig.node.keys import DeviceKeys
from pqrig.node.topics import device_of, topic_matches
from pqrig.scenario.expect import parse_bound
from pqrig.scenario.references import check_broker
from pqrig.scenario.timeline import PacketName
from pqrig.testbed.journey import STAGES

_TESTER = "(test)"
_CONNECT_WITHIN_NS = 60 * 10**9


class MessageKeywords(Session):
    def publish(
        self,
        topic: str,
        payload: str | bytes = "",
        qos: int = 1,
        retain: bool = False,
        broker: str | None = None,
    ) -> None:
        """Publishes from a client on the host. The first use takes the time to connect."""
        bed = self._bed
        broker = check_broker(bed.scenario, broker)
        if broker not in self._publishers:
            link = bed.link(
                _TESTER if broker == bed.scenario.first_broker else f"{_TESTER}@{broker}"
            )
            self._publishers[broker] = HostClient(link, bed.brokers.bridges[broker])
        client = self._publishers[broker]
        if not self._run(_CONNECT_WITHIN_NS, lambda: client.is_connected):
            raise AssertionError(f"Broker {broker!r} did not accept the test's client.")
        client.publish(topic, _as_bytes(payload), qos, retain)

    def sign_message(
        self,
        topic: str,
        payload: str | bytes,
        algorithm: Protection = "ml-dsa-87",
        age: timedelta = timedelta(0),
        signer: str | None = None,
    ) -> bytes:
        """Returns a message for `Publish`, signed as the device in the topic, or ``signer``, would.

        It is dated ``age`` ago; a negative age is in the future.
        """
        device = signer or device_of(topic)
        if device is None:
            raise InputError(f"{topic!r} names no device; write device/NAME/..., or give signer")
        scenario = self._bed.scenario
        time_s = scenario.epoch_s + self._bed.now_ns / 1e9 - age.total_seconds()
        keys = DeviceKeys.from_seed(device, scenario.seed)
        return keys.sign(topic, _as_bytes(payload), algorithm, int(time_s)).encode()

    def publish_signed(
        self,
        topic: str,
        payload: str | bytes,
        algorithm: Protection = "ml-dsa-87",
        age: timedelta = timedelta(0),
        signer: str | None = None,
        qos: int = 1,
    ) -> bytes:
        """Does `Sign Message` and `Publish`. Returns the message, so that a test can replay it."""
        message = self.sign_message(topic, payload, algorithm, age, signer)
        self.publish(topic, message, qos)
        return message

    def flip_bit(self, message: bytes, bit: int = -1) -> bytes:
        """Returns the bytes with one bit inverted, counted from the top of the first byte."""
        return flip_bit(message, bit)

    def wait_for_mqtt_message(
        self,
        topic: str = "#",
        content: str = "",
        timeout: timedelta | None = None,
        node: str | None = None,
        treatAsRegex: bool = False,
    ) -> DotDict:
        """Waits for a node's PUBLISH to reach the broker, on a topic that may have wildcards.

        Returns its ``topic``, ``payload`` (bytes), ``text``, ``qos``, ``retain`` and ``time_s``.

        | ${message} = | Wait For Mqtt Message | sensors/+/temperature | 21.5 |
        """
        found = self._find_message(topic, content, timeout, node, treatAsRegex)
        if found is None:
            holding = f" with {content!r}" if content else ""
            raise self._timed_out(f"MQTT message on {topic}{holding}", timeout)
        return found

    def should_not_be_published(
        self,
        topic: str = "#",
        content: str = "",
        timeout: timedelta | None = None,
        node: str | None = None,
    ) -> None:
        """Runs for ``timeout``, and fails if `Wait For Mqtt Message` would find such a message."""
        if found := self._find_message(topic, content, timeout, node, False):
            raise AssertionError(
                f"At {found.time_s:.6f} s {found.node} published on {found.topic}."
            )

    def wait_for_mqtt_packet(
        self,
        packet: PacketName,
        timeout: timedelta | None = None,
        node: str | None = None,
        direction: Direction | None = None,
    ) -> DotDict:
        """Waits for a packet, such as ``SUBACK``, between a node and the broker."""

        def matches(event: MqttPacket) -> bool:
            is_wanted = event.type == packet and direction in (None, event.direction)
            return is_wanted and self._is_from(node, event.node)

        return as_result(self._wait(MqttPacket, matches, timeout, f"{packet} packet"))

    def wait_for_verified_message(
        self,
        node: str | None = None,
        algorithm: Protection | None = None,
        timeout: timedelta | None = None,
    ) -> DotDict:
        """Waits for the subscriber on the host to accept a node's message.

        Returns its ``topic``, ``seq``, ``algorithm``, ``payload`` and ``time_s``.
        """

        def matches(event: HostVerdict) -> bool:
            is_wanted = event.reason is None and algorithm in (None, event.algorithm)
            return is_wanted and self._is_device(node, event.device)

        event = self._wait(HostVerdict, matches, timeout, f"verified {algorithm or 'message'}")
        return as_result(event, payload=event.payload)

    def wait_for_rejected_message(
        self, reason: str | None = None, node: str | None = None, timeout: timedelta | None = None
    ) -> DotDict:
        """Waits for the subscriber on the host to refuse a message, as for ``bad-signature``."""

        def matches(event: HostVerdict) -> bool:
            is_wanted = event.reason is not None and reason in (None, event.reason)
            return is_wanted and self._is_device(node, event.device)

        return as_result(
            self._wait(HostVerdict, matches, timeout, f"{reason or 'rejected'} message")
        )

    def message_counts_should_be(self, node: str | None = None, **counts: str) -> None:
        """Checks the ``messages`` of the result so far, each against a number or a bound.

        | Message Counts Should Be | verified=>= 3 | lost=0 |
        """
        result = self._bed.result()
        by_node = {part.name: part.messages for part in result.nodes}
        found = vars(by_node[self._node(node).name] if node else result.messages)
        for name, bound in counts.items():
            if not isinstance(found.get(name), int):
                raise InputError(f"no count {name!r}; use {', '.join(list(found)[:-1])}")
            if not parse_bound(bound).admits(found[name]):
                raise AssertionError(f"{found[name]} messages are {name}, not {bound}: {found}")

    def latency_should_be_below(
        self, limit: timedelta, node: str | None = None, stage: str | None = None
    ) -> float:
        """Checks every accepted message so far, from its making to its acceptance.

        ``node`` is the publisher. ``stage`` is one of ``waiting``, ``signing``, ``uart``,
        ``network``, ``broker`` and ``verifying``. Returns the longest, in seconds.
        """
        if stage is not None and stage not in STAGES:
            raise InputError(f"no stage {stage!r}; use one of {', '.join(STAGES)}")
        latencies_ns = [
            event.stages_ns[stage] if stage else sum(event.stages_ns.values())
            for event in self._history(Arrival)
            if self._is_from(node, event.publisher)
        ]
        if not latencies_ns:
            raise AssertionError("No message has been accepted yet.")
        if max(latencies_ns) >= to_ns(limit):
            raise AssertionError(
                f"A message took {max(latencies_ns) / 1e6:.3f} ms, not below "
                f"{to_ns(limit) / 1e6:g} ms."
            )
        return max(latencies_ns) / 1e9

    def _find_message(
        self, topic: str, content: str, timeout: timedelta | None, node: str | None, is_regex: bool
    ) -> DotDict | None:
        search = searcher(content, is_regex)

        def matches(event: MqttPacket) -> bool:
            if event.topic is None or event.direction != "to_broker":
                return False
            is_wanted = topic_matches(topic, event.topic) and self._is_from(node, event.node)
            return is_wanted and bool(search(_as_text(event.payload)))

        event = self._find(MqttPacket, matches, timeout)
        if event is None:
            return None
        text = _as_text(event.payload)
        return as_result(event, payload=event.payload, text=text, groups=groups(search, text))

    def _is_from(self, wanted: str | None, name: str) -> bool:
        return name in self._bed.nodes if wanted is None else name == self._node(wanted).name

    def _is_device(self, wanted: str | None, device: str | None) -> bool:
        keys = self._node(wanted).plan.keys if wanted else None
        return wanted is None or (keys is not None and keys.device == device)


def _as_bytes(payload: str | bytes) -> bytes:
    return payload.encode() if isinstance(payload, str) else payload


def _as_text(payload: bytes) -> str:
    return payload.decode(errors="backslashreplace")
