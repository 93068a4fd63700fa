"""The selected vehicle's lidar cloud in the 3D view."""

from collections.abc import Sequence

import numpy as np
import viser
from scipy.spatial.transform import Rotation, Slerp

from quadsim_ros.deck import palette
from quadsim_ros.deck.live.vehicle_state import Cloud, VehicleState
from quadsim_ros.deck.server import at_once
from quadsim_ros.deck.vehicle_view import Pose
from quadsim_ros.kernel import Floats
from quadsim_ros.sensors.lidar import Lidar

_PATH = "/world/cloud"
_MOST_POINTS = 10_000
# Each is a very short line, since viser's points grow as they come near, and hide the vehicle.
_DOT, _PIXELS = np.array([(0, 0, 0), (0, 0, 1e-3)]), 3.5
_NEARER = 0.04  # m toward the lidar, or the surfaces would hide half of the points


def in_world(cloud: Cloud, lidar: Lidar, poses: Sequence[Pose]) -> Floats:
    """Some of its points, n x 3, each placed by the vehicle's pose at its own time."""
    chosen = np.random.default_rng(0).permutation(len(cloud.points))[:_MOST_POINTS]
    points, times = cloud.points[chosen], np.array([pose.time for pose in poses])
    own = np.stack([points[key] for key in "xyz"], axis=1).astype(float)
    own *= 1 - _NEARER / np.maximum(np.linalg.norm(own, axis=1, keepdims=True), _NEARER)
    in_body = Rotation.from_quat(lidar.mounting).apply(own) + lidar.position
    turns = Rotation.from_quat([pose.orientation for pose in poses])
    when = np.clip(cloud.time + points["time"].astype(float), times[0], times[-1])
    turned = (Slerp(times, turns)(when) if len(poses) > 1 else turns[0]).apply(in_body)
    places = np.array([pose.position for pose in poses])
    return np.asarray(turned + np.stack([np.interp(when, times, axis) for axis in places.T], 1))


class CloudView:
    """Adds its switch to the tab that is open."""

    def __init__(self, server: viser.ViserServer) -> None:
        self._scene, self._root = server.scene, server.scene.add_frame(_PATH, show_axes=False)
        self._switch = server.gui.add_checkbox("Lidar cloud", True, visible=False)
        self._switch.on_update(at_once(lambda: setattr(self._root, "visible", self.is_wanted)))
        self._shown: Cloud | None = None
        self._dots: viser.LineSegmentsHandle | None = None

    @property
    def is_wanted(self) -> bool:
        """Whether its switch is on."""
        return self._switch.value

    def refresh(self, state: VehicleState) -> None:
        """Show the newest cloud, coloured by height."""
        self._switch.visible = state.lidar is not None
        if (cloud := state.cloud) is self._shown:
            return
        self._shown = cloud
        if cloud and len(cloud.points) and state.lidar and state.recent_poses:
            self._draw(in_world(cloud, state.lidar, state.recent_poses))
        elif self._dots:
            self._dots.visible = False

    def _draw(self, points: Floats) -> None:
        ends = (points[:, None] + _DOT).astype(np.float32)
        heights = (ends[..., 2:] / points[:, 2].max(initial=1.0)).clip(0, 1)
        colours = palette.linear((1 - heights) * palette.CLOUD_LOW + heights * palette.CLOUD_HIGH)
        if self._dots:
            self._dots.points, self._dots.colors, self._dots.visible = ends, colours, True
        else:
            self._dots = self._scene.add_line_segments(
                f"{_PATH}/dots", ends, colours, thickness=_PIXELS, thickness_units="screen"
            )
