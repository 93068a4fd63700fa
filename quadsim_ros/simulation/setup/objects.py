"""What fly() is given as Python objects. The settings hold only text, so there each has a label."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from quadsim_ros.errors import InputError
from quadsim_ros.formats.schema import shown
from quadsim_ros.mission.loading import load_mission
from quadsim_ros.simulation.setup.preflight import FlightPlan, label_of, preflight
from quadsim_ros.specs.settings import Settings
from quadsim_ros.specs.vehicle import Vehicle, load_vehicle
from quadsim_ros.specs.world import World, load_world


class Objects:
    """Each argument is None, a name, or an object. `arguments` has them all as text."""

    def __init__(self, mission: Any, vehicle: Any, world: Any, controller: Any) -> None:
        given = {"mission": mission, "vehicle": vehicle, "world": world, "controller": controller}
        self.arguments = {
            key: str(value) for key, value in given.items() if isinstance(value, str | Path)
        }
        self._objects = {
            key: value
            for key, value in given.items()
            if value is not None and key not in self.arguments
        }
        for key, kind in ("vehicle", Vehicle), ("world", World):
            if not isinstance(self._objects.get(key, {}), kind | Mapping):
                expected = f"a preset, a file, a {kind.__name__} or a mapping"
                raise InputError(f"{key}: expected {expected}, got {shown(given[key])}")
        for key, load in (
            ("mission", load_mission),
            ("vehicle", load_vehicle),
            ("world", load_world),
        ):
            if key in self._objects:
                self._objects[key] = loaded = load(given[key])
                self.arguments[key] = f"<{loaded.name}>"  # which no preset can be taken for
        self.arguments.setdefault("controller", label_of(self._objects.get("controller")))

    def plan(self, settings: Settings) -> FlightPlan:
        """Preflight with each object whose label stands: a fleet's entry may name its own."""
        named = {
            "mission": settings.mission_name,
            "vehicle": settings.simulator.vehicle,
            "world": settings.simulator.world,
            "controller": settings.controller.source,
        }
        meant = {key: it for key, it in self._objects.items() if named[key] == self.arguments[key]}
        return preflight(settings, **meant)
