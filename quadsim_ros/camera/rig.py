"""A vehicle's cameras during one flight."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from quadsim_ros.camera.faults import CameraFaults
from quadsim_ros.camera.frame import Frame
from quadsim_ros.camera.gimbal import AimFrame, Slew
from quadsim_ros.camera.mount import VIEWS
from quadsim_ros.camera.renderer import Renderer
from quadsim_ros.geometry.shapes import Shapes
from quadsim_ros.maths.quaternions import Quaternion, quaternion
from quadsim_ros.physics.plant import Plant
from quadsim_ros.physics.state import PlantState, world_time
from quadsim_ros.specs.camera import View
from quadsim_ros.specs.cameras import MAIN_CAMERA, NamedCamera
from quadsim_ros.specs.obstacle import Obstacle
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.specs.world import Change


class Sight(NamedTuple):
    """All that there is to see at one instant."""

    plant: Plant
    obstacles: Sequence[Obstacle]  # those that its scenery was made of
    others: Shapes  # of the other vehicles
    view: View  # of the main camera


class CameraRig:
    """The cameras that are present, by name, with their gimbals and faults.

    `seed` is that of the sensors. Its dicts are replaced and never changed, so that a shallow copy
    stays as it was.
    """

    def __init__(self, vehicle: Vehicle, seed: int, schedule: Sequence[Change]) -> None:
        self.cameras = {camera.name: camera for camera in vehicle.present_cameras}
        self._seed = seed
        self.gimbals = {
            name: Slew.at_rest(camera.gimbal, camera.mounting)
            for name, camera in self.cameras.items()
            if camera.gimbal
        }
        self._faults = {name: CameraFaults(each, schedule) for name, each in self.cameras.items()}
        self.freezing = [name for name, faults in self._faults.items() if faults.ever_freezes]
        self._remembered: dict[str, tuple[Sight, Quaternion]] = {}

    def aim(self, name: str, aim: Quaternion, frame: AimFrame, state: PlantState) -> None:
        """From this state on, turn that camera's link toward a unit orientation in `frame`."""
        slew = self.gimbals[name].toward(aim, frame, *_instant(state))
        self.gimbals = self.gimbals | {name: slew}

    def mounting(self, name: str, state: PlantState, view: View = "forward") -> Quaternion:
        """The rotation from NAME_link's axes to the body's. `view` is the main camera's."""
        if name in self.gimbals:
            return self.gimbals[name].in_body(*_instant(state))
        return VIEWS[view] if name == MAIN_CAMERA else self.cameras[name].mounting

    def due(self, state: PlantState, tick: int) -> list[NamedCamera]:
        """Those that send a frame in this state. `tick` is in ns."""
        time = int(state["time"])
        due = (c for c in self.cameras.values() if c.next_frame(time - tick, tick) == time)
        return [camera for camera in due if self._mode(camera.name, state) != "dropout"]

    def remember(self, name: str, sight: Sight) -> None:
        """Call it at every frame of a camera that is `freezing`, rendered or not."""
        state = sight.plant.state
        if name not in self._remembered or self._mode(name, state) == "none":
            kept = sight._replace(plant=sight.plant._replace(state=state.copy()))
            link = self.mounting(name, state, sight.view)
            self._remembered = self._remembered | {name: (kept, link)}

    def frame(self, name: str, sight: Sight, renderer: Renderer | None = None) -> Frame:
        """What that camera gives now. `renderer` is one of its own for this plant, to use again."""
        camera, mode = self.cameras[name], self._mode(name, sight.plant.state)
        link = self.mounting(name, sight.plant.state, sight.view)
        if mode == "freeze":
            (sight, aimed), renderer = self._remembered[name], None
            link = aimed if camera.gimbal else link
        elif mode == "dropout":
            camera, renderer = replace(camera, powered=False), None
        renderer = renderer or Renderer(sight.plant, camera, sight.obstacles)
        return Frame(camera, renderer, link, sight.others, self._seed, int(renderer.state["time"]))

    def _mode(self, name: str, state: PlantState) -> str:
        return self._faults[name].mode_at(world_time(state))


def _instant(state: PlantState) -> tuple[int, Quaternion]:
    return int(state["time"]), quaternion(state["body"]["orientation"].tolist())
