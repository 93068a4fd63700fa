"""Loads what the settings name, so that bad input is refused before anything flies."""

import functools
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from quadsim_ros.control.capability import Capability
from quadsim_ros.control.gains import Timing
from quadsim_ros.errors import InputError
from quadsim_ros.estimation.model import Site
from quadsim_ros.formats.snapshot import once
from quadsim_ros.maths.quaternions import from_roll_pitch_yaw
from quadsim_ros.mission.mission import FlownBy
from quadsim_ros.physics.plant import Plant
from quadsim_ros.physics.rigid_body import motion_of
from quadsim_ros.physics.starting import Start, started_plant
from quadsim_ros.simulation.setup.assets import world_with_assets
from quadsim_ros.simulation.setup.sensor_needs import check_autopilot_needs
from quadsim_ros.specs.rotor import STANDARD_DENSITY
from quadsim_ros.specs.settings import MOTOR_NODES, SimulatorSettings
from quadsim_ros.specs.vehicle import Vehicle, load_vehicle
from quadsim_ros.specs.world import STILL_AIR, Origin, World, load_world


@dataclass(frozen=True)
class Scene:
    """One vehicle in its world, with the settings of its simulator."""

    settings: SimulatorSettings
    vehicle: Vehicle  # as autopilots are told it is
    true_vehicle: Vehicle  # with the overrides
    world: World
    has_user_controller: bool = False
    has_mission: bool = False
    world_time: int = 0  # at its start, in ns: later than 0 for a vehicle that is spawned in flight

    @classmethod
    def load(
        cls,
        settings: SimulatorSettings,
        vehicle: str | Path | Vehicle | None = None,
        world: str | Path | World | None = None,
        home: Origin | None = None,
    ) -> "Scene":
        """The arguments replace what the settings name. `home` is the origin if none is set."""
        source, overrides = vehicle or settings.vehicle, settings.overrides
        stated = once(load_vehicle, source)
        true = load_vehicle(source, overrides) if overrides and overrides.value else stated
        place = world or settings.world
        loaded = once(_load_whole, place)
        if home and not once(_sets_origin, place):
            loaded = load_world(replace(loaded, origin=home))
        return cls(settings, stated, true, loaded)

    def __getstate__(self) -> dict[str, Any]:
        """`at_start` holds every triangle again, with its hierarchy, and is made anew."""
        return {name: value for name, value in vars(self).items() if name != "at_start"}

    @property
    def true_world(self) -> World:
        """The world file, with the `conditions.*` parameters laid over it."""
        conditions = self.settings.conditions.over(self.world.conditions.over(STILL_AIR))
        return replace(self.world, conditions=conditions)

    @property
    def flown_by(self) -> FlownBy:
        """Who turns the mission's setpoints into motor commands."""
        if self.settings.autopilot != "builtin":
            return "firmware" if self.settings.firmware else "outside"
        return "user" if self.has_user_controller else "builtin"

    @property
    def timing(self) -> Timing:
        """What the controller's gains are derived from."""
        return Timing(tick=self.settings.tick, command_delay=self.settings.command_delay)

    @functools.cached_property
    def at_start(self) -> Plant:
        """The vehicle at time 0: to look at, and for a simulation to copy."""
        settings, initial = self.settings, self.settings.initial
        start = Start(
            position=initial.position,
            velocity=initial.velocity,
            orientation=from_roll_pitch_yaw(initial.roll, initial.pitch, initial.yaw),
            body_rates=initial.body_rates,
            rotor_speed=initial.rotor_speed,
            charge=initial.charge,
            seed=settings.seed,
            world_time=self.world_time,
        )
        timing = settings.physics_step, settings.command_delay
        return started_plant(self.true_vehicle, self.true_world, start, *timing)

    def check(self, advise: bool = True) -> list[str]:
        """Refuse what cannot be run, and return notices about what can but will not fly.

        Our controller needs a vehicle file that can fly. The plant may be anything.
        """
        _ = self.at_start  # a start that cannot be is refused
        check_autopilot_needs(self.settings, self.vehicle, self.true_vehicle)
        gravity, density = self.world.gravity, self.true_world.conditions.air_density
        has_controller_node = MOTOR_NODES.get(self.settings.autopilot) == "controller"
        if has_controller_node and not self.has_user_controller:
            if problem := once(_problem_of, self.vehicle, gravity):
                raise InputError(problem)
            if self.true_vehicle is self.vehicle and density == STANDARD_DENSITY:
                return []
        if not advise:
            return []
        problem = Capability(self.true_vehicle, gravity, density or STANDARD_DENSITY).problem()
        return [f"as it is simulated, {problem}"] if problem else []

    @property
    def site(self) -> Site:
        """What an estimator is told of the place and of the start."""
        state = self.at_start.state
        position, velocity, orientation, _ = motion_of(state["body"])
        return Site(
            gravity=self.world.gravity,
            origin=self.world.origin,
            magnetic_field_ut=self.world.magnetic_field_ut,
            position=position,
            velocity=velocity,
            orientation=orientation,
            at_rest=bool(state["contact"]["resting"]) and not state["rotors"]["speed"].any(),
        )


def _load_whole(world: str | Path | World) -> World:
    return world_with_assets(load_world(world))


def _sets_origin(world: str | Path | World) -> bool:
    """By identity, since a world may also set the very values of the default."""
    return load_world(world).origin is not World.origin


def _problem_of(vehicle: Vehicle, gravity: float) -> str | None:
    return Capability(vehicle, gravity).problem()
