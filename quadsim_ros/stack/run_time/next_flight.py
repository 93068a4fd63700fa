"""The scene that a vehicle flies from its next reset, as its node's parameters stand."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from quadsim_ros.simulation.setup.scene import Scene
from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.specs.world import Conditions, Origin, World

AT_A_RESET = ("world", "seed", "sensor_seed", "initial")  # the other parameters act at once
ONLY_AT_THE_ROOT = {"world", "seed"}  # of a fleet, since they are the same for every vehicle
_ROTOR_CONDITIONS = ["failed_rotor", "failed_rotors"]  # together they name the rotors


def conditions_among(changed: Collection[str]) -> list[str]:
    """The conditions that these parameters set."""
    names = [name.removeprefix("conditions.") for name in changed if "conditions." in name]
    return names + _ROTOR_CONDITIONS * any(name in _ROTOR_CONDITIONS for name in names)


@dataclass(frozen=True)
class NextFlight:
    """The scene's settings show every condition, so that reading a parameter gives a number."""

    scene: Scene
    given: Conditions  # by the user; these outlast a change of world
    home: Origin | None  # of the mission, for a world that sets no origin

    @classmethod
    def load(
        cls, settings: SimulatorSettings, home: Origin | None, world: World | None = None
    ) -> "NextFlight":
        """`world` replaces the one that the settings name."""
        scene = Scene.load(settings, world=world, home=home)
        return cls(_showing_conditions(scene), settings.conditions, home)

    def changed(
        self, settings: SimulatorSettings, changed: Collection[str]
    ) -> tuple["NextFlight", list[str]]:
        """With these parameters set, and any notices. Raises InputError if that cannot start."""
        values = {name: getattr(settings.conditions, name) for name in conditions_among(changed)}
        given = replace(self.given, **values)
        scene = replace(self.scene, settings=replace(settings, conditions=given))
        if "world" in changed:
            scene = replace(scene, world=Scene.load(settings, scene.vehicle, None, self.home).world)
        if "vehicle" in changed:
            loaded = Scene.load(settings, world=scene.world)
            scene = replace(scene, vehicle=loaded.vehicle, true_vehicle=loaded.true_vehicle)
        scene = _showing_conditions(scene)
        is_new = any(name.partition(".")[0] in ("vehicle", *AT_A_RESET) for name in changed)
        return NextFlight(scene, given, self.home), scene.check() if is_new else []


def _showing_conditions(scene: Scene) -> Scene:
    return replace(scene, settings=replace(scene.settings, conditions=scene.true_world.conditions))
