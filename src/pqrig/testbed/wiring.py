"""What is in a node's flash, and what its pins and ports are connected to."""

from collections.abc import Mapping, Sequence

from pqrig.engines.base import MachineSpec
from pqrig.errors import InputError
from pqrig.modem import ModemPin
from pqrig.node import wiring
from pqrig.node.fields import MAX_FILTERS
from pqrig.node.firmware import reference_image
from pqrig.node.keys import DeviceKeys
from pqrig.node.provisioning import provision
from pqrig.node.settings import NodeSettings
from pqrig.scenario import Scenario
from pqrig.scenario.plan import NodePlan
from pqrig.scenario.references import publishers_for


def modem_pins(plan: NodePlan) -> dict[str, ModemPin]:
    """Return the modem's inputs by the MCU pins that drive them."""
    modem = plan.group.modem
    pins: dict[ModemPin, str | None] = {
        "enable": modem.enable_pin,
        "reset": modem.reset_pin,
        "wake": modem.wake_pin,
    }
    for role in pins if plan.keys else ():
        own = (pin for pin, wired in wiring.MODEM_PINS.items() if wired == role)
        pins[role] = pins[role] or next(own, None)
    return {pin: role for role, pin in pins.items() if pin}


def battery_pin(plan: NodePlan) -> str | None:
    return plan.group.board.battery_pin or (wiring.BATTERY_PIN if plan.keys else None)


def machine_spec(plan: NodePlan, plans: Mapping[str, NodePlan], scenario: Scenario) -> MachineSpec:
    board, seed = plan.group.board, scenario.seed
    plan.image = plan.image or reference_image()
    return MachineSpec(
        name=plan.name,
        image=plan.image,
        seed=seed,
        flash_overlays=_record(plan, plans, seed) | plan.flash_overlays,
        uarts=tuple(port for port in (board.console, plan.group.modem.port) if port != "none"),
        quiet_uarts=(board.console,) if plan.console_runs_ahead else (),
        watched_pins=tuple(dict.fromkeys([*modem_pins(plan), *board.watch_pins])),
        watched_functions=board.watch_functions,
        board=board.relative_to(scenario.folder),
        gdb_port=plan.gdb_port,
        crystal_hz=board.crystal_hz,
        profile=plan.profile,
    )


def _record(plan: NodePlan, plans: Mapping[str, NodePlan], seed: int) -> dict[int, bytes]:
    if plan.settings is None or plan.keys is None:
        return {}
    if plan.settings.role == "publisher":
        return provision(plan.keys, plan.settings)
    publishers = publishers_for(plan, plans)
    trusted = [other.keys for other in publishers if other.keys]
    trusted += [DeviceKeys.from_seed(device, seed) for device in plan.group.trusts]
    peers = [key for keys in trusted for key in keys.verifying_keys()]
    return provision(plan.keys, _listening(plan, plan.settings, publishers), peers)


def _listening(
    plan: NodePlan, settings: NodeSettings, publishers: Sequence[NodePlan]
) -> NodeSettings:
    """Subscribe to the publishers and accept what they send, unless the settings say otherwise."""
    accept, given = settings.accept, settings.accept.model_fields_set
    devices = [(other.keys.device, other.settings) for other in publishers if other.keys]
    if "allow" not in given:
        for device, theirs in devices:
            accept = accept.allowing(device, theirs.selection) if theirs else accept
    names = [*(device for device, _ in devices), *plan.group.trusts]
    if plan.group.listens_to and "subscribe" not in given and 0 < len(names) <= MAX_FILTERS:
        topics = tuple(f"device/{device}/#" for device in names)
        accept = accept.model_copy(update={"subscribe": topics})
    if len(accept.allow) > MAX_FILTERS:
        raise InputError(
            f"node {plan.name!r} would need over {MAX_FILTERS} rules for its publishers' fixed "
            "policies; narrow listens_to, or write settings.accept.allow with wildcards"
        )
    return settings.model_copy(update={"accept": accept})
