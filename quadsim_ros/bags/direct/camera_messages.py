"""The messages of one vehicle's cameras and gimbals, from the log of its ticks."""

from collections.abc import Iterator

import numpy as np

from quadsim_ros.camera.rig import CameraRig, Sight
from quadsim_ros.geometry.bodies import shapes_of
from quadsim_ros.simulation.direct_vehicle import DirectVehicle
from quadsim_ros.simulation.stretch import Stretch
from quadsim_ros.specs.settings import SimulatorSettings
from quadsim_ros.stack.frames import frame_name
from quadsim_ros.stack.messages.camera import (
    camera_content,
    frame_data,
    gimbal_state,
    gimbal_transform,
)
from quadsim_ros.stack.messages.content import Content, header
from quadsim_ros.stack.topics import CAMERA_INFO, GIMBAL_STATE, frame_topics


class CameraMessages:
    """Gives their content, as the simulator's node would have published it."""

    def __init__(self, vehicle: DirectVehicle, namespace: str, settings: SimulatorSettings) -> None:
        self._vehicle, self._namespace, self._settings = vehicle, namespace, settings
        schedule = vehicle.simulation.world.schedule
        self._rig = CameraRig(vehicle.spec, settings.seed_of_sensors, schedule)

    def gimbals(self, stretch: Stretch) -> Iterator[tuple[str, str, Content]]:
        """A camera's name, a topic, and content with a row for each tick."""
        for name in self._rig.gimbals:
            camera, times = self._rig.cameras[name], stretch.times
            links = np.array([self._rig.mounting(name, state) for state in stretch.states])
            yield name, f"{name}/{GIMBAL_STATE}", gimbal_state(self._namespace, times, links)
            if self._settings.publish_tf:
                yield name, "/tf", gimbal_transform(self._namespace, camera, times, links)

    def frames(self, stretch: Stretch) -> Iterator[tuple[str, int, Content]]:
        """A topic, a time in ns and the content, in the order of time."""
        simulation, view = self._vehicle.simulation, self._settings.camera.view
        for row, time in enumerate(stretch.times.tolist()):
            for camera in self._rig.due(stretch.states[row], simulation.tick):
                others = shapes_of(stretch.others(row))
                sight = Sight(stretch.plant(row), simulation.world.obstacles, others, view)
                if camera.name in self._rig.freezing:
                    self._rig.remember(camera.name, sight)
                frame = self._rig.frame(camera.name, sight)
                stamped = header(time, frame_name(self._namespace, f"{camera.name}_optical"))
                for topic, part in frame_topics(camera).items():
                    content = camera_content(self._vehicle.spec, camera, part)
                    if part != CAMERA_INFO:
                        content["data"] = frame_data(frame, part)
                    yield topic, time, content | {"header": stamped}
