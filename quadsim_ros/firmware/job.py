"""All that one flight with a firmware needs, loaded and checked. It needs no pymavlink."""

import os
from dataclasses import dataclass
from pathlib import Path

from quadsim_ros.autopilots.navigation import OUTSIDE_DELAY, Navigation
from quadsim_ros.autopilots.tuning import Parameters
from quadsim_ros.errors import InputError
from quadsim_ros.estimation.model import Site
from quadsim_ros.firmware.ardupilot import Ardupilot
from quadsim_ros.firmware.dialect import Dialect
from quadsim_ros.firmware.earth import Earth
from quadsim_ros.firmware.parameter_file import read_firmware_parameters
from quadsim_ros.firmware.plan_items import PlanItems
from quadsim_ros.firmware.px4 import Px4
from quadsim_ros.firmware.step_items import StepItems
from quadsim_ros.formats.schema import Vector
from quadsim_ros.formats.snapshot import expand_home
from quadsim_ros.maths.quaternions import heading
from quadsim_ros.mission.importers.interpreter import SEA_LEVEL_FRAMES
from quadsim_ros.mission.importers.items import WITH_A_PLACE, Command, Item, is_given
from quadsim_ros.specs.mission import Programme
from quadsim_ros.specs.settings import MissionSettings, SimulatorSettings
from quadsim_ros.specs.vehicle import Vehicle

DIALECTS: dict[str, Dialect] = {"px4": Px4(), "ardupilot": Ardupilot()}


@dataclass(frozen=True)
class FirmwareJob:
    """A firmware, and the flight that it is to make."""

    dialect: Dialect
    binary: Path
    users_parameters: dict[str, float]
    simulator: SimulatorSettings
    mission: MissionSettings
    programme: Programme
    vehicle: Vehicle
    site: Site

    @classmethod
    def load(
        cls,
        simulator: SimulatorSettings,
        mission: MissionSettings,
        programme: Programme,
        vehicle: Vehicle,
        site: Site,
    ) -> "FirmwareJob":
        """Raises InputError for a binary, a parameter file or a start that will not do."""
        dialect, named = DIALECTS[simulator.autopilot], simulator.firmware_parameters
        binary = expand_home(Path(simulator.firmware)).absolute()
        if problem := _problem_with(binary) or dialect.problem_with(binary):
            raise InputError(
                f"firmware: {simulator.firmware}: {problem}. "
                f"In {dialect.name}'s checkout the binary is {dialect.usual_binary}"
            )
        if programme.script:
            raise InputError(
                f"{programme.name}: {dialect.name} cannot fly a Python mission; "
                "use mission none, and publish command/pose"
            )
        if not site.at_rest:
            raise InputError(
                f"simulator.initial: {dialect.name} must start at rest on the ground, to calibrate"
            )
        users = read_firmware_parameters(expand_home(Path(named))) if named else {}
        return cls(dialect, binary, users, simulator, mission, programme, vehicle, site)

    @property
    def parameters(self) -> Parameters:
        """Ours and then the user's, where one name of several stands for them all."""
        dialect, programme = self.dialect, self.programme
        values = dialect.parameters(self.vehicle, self.site.gravity)
        if programme.steps:
            values |= dialect.for_missions | ({} if programme.items else dialect.for_steps)
        groups = {name: names for names in values for name in names}
        return values | {groups.get(k, (k,)): v for k, v in self.users_parameters.items()}

    @property
    def navigation(self) -> Navigation:
        """What the firmware finds its position by."""
        return Navigation.of(self.vehicle.sensors)

    @property
    def pose_delay(self) -> float:
        """How old the firmware takes a pose from external/odometry to be, in s."""
        return self.users_parameters.get(self.dialect.pose_delay, 1000 * OUTSIDE_DELAY) / 1000

    @property
    def earth(self) -> Earth:
        """As it is without any error of the GNSS."""
        return Earth(self.dialect, self.site.origin.geodetic, has_gnss=self.navigation.has_gnss)

    def items(self, earth: Earth) -> tuple[list[Item], list[str]]:
        """The mission, and notices on it. Raises InputError for a step that cannot be flown."""
        programme, dialect, site = self.programme, self.dialect, self.site
        if not programme.steps:
            return [], []
        start = site.position, heading(site.orientation)
        by_compass = not self.navigation.pose_gives_heading
        written = (
            PlanItems(programme, dialect, site.origin, site.position, self.mission.speed)
            if programme.items
            else StepItems(programme, dialect, earth, *start, by_compass)
        )
        return written.items, list(written.notices)

    def waypoints(self) -> list[Vector]:
        """The start, and the places in the world that the mission names, in its order."""
        earth, places = self.earth, [start := self.site.position]
        for item in self.items(earth)[0]:
            if item.command in WITH_A_PLACE:
                x, y, z = places[-1]
                if item.has_place:
                    x, y = earth.metres(item.latitude, item.longitude)
                if item.command == Command.LAND:
                    z = start[2]
                elif is_given(item.altitude):
                    is_absolute = item.frame in SEA_LEVEL_FRAMES
                    z = item.altitude + (-self.site.origin.altitude if is_absolute else start[2])
                places.append((x, y, z))
        return places


def _problem_with(binary: Path) -> str:
    if not os.path.exists(binary):  # noqa: PTH110  Path's raises for a folder that is closed
        return "no such file"
    if binary.is_dir():
        return "it is a folder"
    return "" if os.access(binary, os.X_OK) else "it is not executable"
