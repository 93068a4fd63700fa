"""A vehicle's cameras during one flight."""

from quadsim_ros.camera.frame import Frame
from quadsim_ros.camera.gimbal import AimFrame, Slew
from quadsim_ros.camera.mount import VIEWS
from quadsim_ros.camera.renderer import Renderer
from quadsim_ros.geometry.shapes import Shapes
from quadsim_ros.maths.quaternions import Quaternion, quaternion
from quadsim_ros.physics.state import PlantState
from quadsim_ros.specs.camera import View
from quadsim_ros.specs.cameras import MAIN_CAMERA, NamedCamera
from quadsim_ros.specs.vehicle import Vehicle


class CameraRig:
    """The cameras that are present, by name, and their gimbals. `seed` is that of the sensors."""

    def __init__(self, vehicle: Vehicle, seed: int) -> None:
        self.cameras = {camera.name: camera for camera in vehicle.present_cameras}
        self._seed = seed
        self.gimbals = {
            name: Slew.at_rest(camera.gimbal, camera.mounting)
            for name, camera in self.cameras.items()
            if camera.gimbal
        }

    def aim(self, name: str, aim: Quaternion, frame: AimFrame, state: PlantState) -> None:
        """From this state on, turn that camera's link toward a unit orientation in `frame`."""
        # A new dict, so that a shallow copy of the rig keeps the gimbals as they were.
        self.gimbals = self.gimbals | {
            name: self.gimbals[name].toward(aim, frame, *_instant(state))
        }

    def mounting(self, name: str, state: PlantState, view: View = "forward") -> Quaternion:
        """The rotation from NAME_link's axes to the body's. `view` is the main camera's."""
        if name in self.gimbals:
            return self.gimbals[name].in_body(*_instant(state))
        return VIEWS[view] if name == MAIN_CAMERA else self.cameras[name].mounting

    def due(self, time: int, tick: int) -> list[NamedCamera]:
        """Those that have a frame at this time; both in ns."""
        return [c for c in self.cameras.values() if c.next_frame(time - tick, tick) == time]

    def frame(self, name: str, renderer: Renderer, others: Shapes, view: View) -> Frame:
        """What that camera sees now, through a renderer of its own, with other vehicles' shapes."""
        mounting, time = self.mounting(name, renderer.state, view), int(renderer.state["time"])
        return Frame(self.cameras[name], renderer, mounting, others, self._seed, time)


def _instant(state: PlantState) -> tuple[int, Quaternion]:
    return int(state["time"]), quaternion(state["body"]["orientation"].tolist())
