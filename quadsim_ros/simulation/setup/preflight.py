"""Loads and checks all that a flight needs, and settles what was left to "auto"."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from quadsim_ros.autopilots.requirements import check_vehicle, suit_firmware
from quadsim_ros.errors import InputError
from quadsim_ros.mission.feasibility import check_take_off, notices_for
from quadsim_ros.mission.loading import load_mission
from quadsim_ros.mission.platforms import Platforms, needs_platforms
from quadsim_ros.simulation.setup.control_period import suit_control_period
from quadsim_ros.simulation.setup.controller_source import Source
from quadsim_ros.simulation.setup.scene import Scene
from quadsim_ros.simulation.setup.sensor_needs import check_node_needs
from quadsim_ros.specs.joystick import load_joystick
from quadsim_ros.specs.mission import Programme
from quadsim_ros.specs.settings import LinkSettings, Settings
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.specs.world import World

if TYPE_CHECKING:
    from quadsim_ros.firmware.job import FirmwareJob


@dataclass(frozen=True)
class FlightPlan:
    """All that one vehicle's flight needs, loaded and checked."""

    settings: Settings
    scene: Scene
    programme: Programme
    notices: list[str]
    lockstep_is_auto: bool = False
    controller: Any = None  # the user's: a Source, or the class or function itself
    firmware: "FirmwareJob | None" = None  # if one is to be started
    name: str = ""  # in its fleet, without the stack's namespace

    @property
    def python_files(self) -> list[Path]:
        """The user's files that run as code: its mission, its controller, both or neither."""
        source = self.controller.path if isinstance(self.controller, Source) else None
        script = None if self.programme.function else self.programme.script
        return [path for path in (script, source) if path]


def preflight(
    settings: Settings,
    mission: str | Path | Programme | None = None,
    vehicle: str | Path | Vehicle | None = None,
    world: str | Path | World | None = None,
    advise: bool = True,
    controller: Any = None,
) -> FlightPlan:
    """The arguments replace what the settings name. `advise` works out the notices.

    `controller` is the object that controller.source stands for, where that is its `label_of`.
    """
    if (source := settings.controller.source) != label_of(controller):
        controller = Source.read(source) if source else None
    if source and settings.simulator.autopilot != "builtin":
        raise InputError("controller: it runs in our controller node, so autopilot must be builtin")
    simulator, fitted = suit_control_period(settings.simulator)
    simulator, changes = suit_firmware(simulator)
    if settings.sticks:
        load_joystick(settings.sticks.joystick)
    if settings.pilot.enabled and simulator.autopilot != "builtin":
        hint = "; betaflight reads the joystick without it" * (simulator.autopilot == "betaflight")
        raise InputError(
            f"pilot: the sticks go through our controller, so autopilot must be builtin{hint}"
        )
    programme = load_mission(
        mission or settings.mission_name, settings.mission.speed, settings.mission.offset
    )
    if simulator.end_on_crash is None:
        # Someone who flies by hand will want to reset and go on.
        simulator = replace(simulator, end_on_crash=not (programme.is_empty or settings.sticks))
    if simulator.end_with_mission is None:
        by_hand = programme.is_empty and settings.deck.enabled
        simulator = replace(simulator, end_with_mission=not by_hand)
    simulator = replace(simulator, lockstep=simulator.in_lockstep)
    scene = Scene.load(simulator, vehicle, world, programme.home)
    scene = replace(scene, has_user_controller=bool(source), has_mission=not programme.is_empty)
    check_vehicle(simulator.autopilot, scene.vehicle)
    check_node_needs(settings, scene.vehicle, scene.true_vehicle)
    notices = fitted + changes + scene.check(advise) + origin_notices(programme, scene.world)
    if (start := scene.at_start.state)["contact"]["supported"]:
        check_take_off(programme, start["body"]["position"][2])
    platforms = platforms_for(programme, scene)
    platforms.check(programme)
    firmware = None
    if simulator.firmware:
        firmware = _firmware_job(replace(settings, simulator=simulator), programme, scene)
        notices += [f"{programme.name}: {text}" for text in firmware.items(firmware.earth)[1]]
    elif advise:
        notices += notices_for(programme, scene.vehicle, scene.world.gravity, settings, platforms)
    named = replace(settings.mission, mission=settings.mission_name)
    settled = replace(settings, simulator=simulator, mission=named)
    lockstep_is_auto = settings.simulator.lockstep is None
    return FlightPlan(settled, scene, programme, notices, lockstep_is_auto, controller, firmware)


def _firmware_job(settings: Settings, programme: Programme, scene: Scene) -> "FirmwareJob":
    from quadsim_ros.firmware.job import FirmwareJob  # only these flights need its libraries

    node = settings.simulator.autopilot
    if (link := getattr(settings, node)) != LinkSettings(instance=link.instance):
        raise InputError(f"firmware: it is started on this machine, so leave {node}.host and port")
    return FirmwareJob.load(
        settings.simulator, settings.mission, programme, scene.vehicle, scene.site
    )


def platforms_for(programme: Programme, scene: Scene) -> Platforms:
    """What the vehicle may land onto, or start on."""
    is_needed = needs_platforms(programme, scene.at_start.state["body"]["velocity"])
    return Platforms(scene.world.named_obstacles if is_needed else ())


def label_of(controller: Any) -> str:
    """What controller.source shows for a class or function that is given as an object."""
    if controller is None:
        return ""
    return getattr(controller, "__qualname__", type(controller).__qualname__)


def origin_notices(programme: Programme, world: World) -> list[str]:
    """Say so if GNSS will not show the places that a plan names."""
    home, origin = programme.home, world.origin
    if home is None:
        return []
    places = [f"{each.latitude_deg:.5f}, {each.longitude_deg:.5f}" for each in (home, origin)]
    if places[0] == places[1]:
        return []
    return [
        f"{programme.name}: its home, {places[0]}, is moved to the world's origin, {places[1]}, "
        "and GNSS fixes are about that"
    ]
