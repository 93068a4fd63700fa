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

_MOST_POINTS = 15_000
_POINT_SIZE = 0.03  # m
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
        self._switch = server.gui.add_checkbox("Lidar cloud", True, visible=False)
        nothing = np.zeros((0, 3), np.float32)
        self._points = server.scene.add_point_cloud(
            "/world/cloud", nothing, palette.CLOUD_LOW, point_size=_POINT_SIZE, precision="float32"
        )
        self._switch.on_update(at_once(lambda: setattr(self._points, "visible", self.is_wanted)))
        self._shown: Cloud | None = None

    @property
    def is_wanted(self) -> bool:
        """Whether its switch is on."""
        return self._switch.value

    def refresh(self, state: VehicleState) -> None:
        """Show the newest cloud, coloured by height."""
        self._switch.visible = state.lidar is not None
        if state.cloud is self._shown:
            return
        self._shown, points = state.cloud, np.zeros((0, 3))
        if state.cloud and len(state.cloud.points) and state.lidar and state.recent_poses:
            points = in_world(state.cloud, state.lidar, state.recent_poses)
        heights = points[:, 2:] / points[:, 2].max(initial=1.0)
        colours = palette.CLOUD_LOW + heights.clip(0) * np.subtract(
            palette.CLOUD_HIGH, palette.CLOUD_LOW
        )
        self._points.points, self._points.colors = (
            points.astype(np.float32),
            colours.astype(np.uint8),
        )
