"""One vehicle in the 3D view, drawn from its file, with its plan and its trail."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import viser
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from quadsim_ros.deck import meshes, palette
from quadsim_ros.deck.batches import add_batches, wxyz
from quadsim_ros.kernel import Floats
from quadsim_ros.maths.quaternions import tilting_to
from quadsim_ros.maths.vectors import vector
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.specs.world import World
from quadsim_ros.stack.drawing.pieces import Piece, vehicle_pieces

LAYERS = ("Thrust arrows", "Body axes", "Planned path", "Trail")
_SHOWN_SPIN = 22.0  # rad/s in a hover; the true speed would alias on any screen
_LONGEST_FRAME = 0.05  # s
_SHADOW_LIFT = 0.008  # m; any lower, and it flickers against the ground


@dataclass(frozen=True)
class Pose:
    """What is drawn of a vehicle at one time. Its position is in m, in the world."""

    time: float  # s
    position: Floats
    orientation: Floats  # x, y, z, w
    rotor_speeds: Floats | None = None  # rad/s
    thrusts: Floats | None = None  # N; from the speeds, if left out


class VehicleView:
    """The meshes of one vehicle, under `path` in the scene."""

    def __init__(self, scene: viser.SceneApi, path: str, vehicle: Vehicle, label: str) -> None:
        self.vehicle, self.reach = vehicle, meshes.reach(vehicle)
        pieces = vehicle_pieces(vehicle)
        hull = pieces.pop(None, [])
        self.position = np.zeros(3)
        self._lift = np.array([0, 0, 0.0 if hull else meshes.depth_in_ground(vehicle)])
        self._scene, self._path, self._time = scene, path, 0.0
        self._root = scene.add_frame(path, show_axes=False)
        self._body = scene.add_frame(f"{path}/body", show_axes=False)
        self._solids = self._add_meshes(f"{path}/body", hull, palette.HULL) or [
            scene.add_mesh_simple(f"{path}/body/{index}", mesh.vertices, mesh.faces, color=colour)
            for index, (colour, mesh) in enumerate(meshes.airframe(vehicle).items())
        ]
        self._add_rotors(pieces)
        self._shadow = scene.add_cylinder(
            f"{path}/shadow", 0.8 * self.reach, 0.002, palette.SHADOW, opacity=0.5
        )
        axes = scene.add_frame(
            f"{path}/body/axes", axes_length=1.25 * self.reach, axes_radius=0.011 * self.reach
        )
        lines = [scene.add_frame(f"{path}/{name}", show_axes=False) for name in ("plan", "trail")]
        self.layers: dict[str, Any] = dict(zip(LAYERS, (self._arrows, axes, *lines), strict=True))
        self.label = scene.add_label(
            f"{path}/body/label",
            label,
            position=(0, 0, 1.3 * self.reach),
            anchor="bottom-center",
            visible=False,
        )
        self._lines: dict[str, viser.LineSegmentsHandle] = {}

    def _add_meshes(self, path: str, pieces: list[Piece], paint: palette.Colour) -> list[Any]:
        return [
            handle
            for number, piece in enumerate(pieces)
            for handle in add_batches(
                self._scene, f"{path}/mesh{number}", [piece], np.array([piece.position]), [paint]
            )
        ]

    def _add_rotors(self, pieces: dict[Any, list[Piece]]) -> None:
        rotors, scene, path = self.vehicle.rotors, self._scene, f"{self._path}/body"
        self._tilts = Rotation.from_quat([tilting_to(vector(r.direction.tolist())) for r in rotors])
        self._angles = np.arange(len(rotors), dtype=float)
        self._handedness = np.array([rotor.handedness for rotor in rotors])
        self._kf = np.array([rotor.kf for rotor in rotors])
        hubs, diameters = np.array([r.position for r in rotors]), [r.diameter for r in rotors]
        paints = [palette.FRONT if hub[0] > 1e-6 else palette.REAR for hub in hubs]
        colours, tilts = palette.linear(paints), wxyz(self._tilts.as_quat())
        self._propellers: dict[int, viser.FrameHandle] = {}  # those that have their own meshes
        for number, own in pieces.items():
            name = f"{path}/propeller{number}"
            self._propellers[number] = scene.add_frame(
                name, show_axes=False, wxyz=tilts[number], position=hubs[number]
            )
            self._add_meshes(name, own, paints[number])

        def add(name: str, mesh: Any, scales: ArrayLike, **style: Any) -> viser.BatchedMeshHandle:
            placed = mesh.vertices, mesh.faces, tilts, hubs
            style = {"batched_colors": colours, "batched_scales": np.array(scales), **style}
            return scene.add_batched_meshes_simple(f"{path}/{name}", *placed, lod="off", **style)

        spans = [1e-6 if number in pieces else each for number, each in enumerate(diameters)]
        self._blades = add("blades", meshes.propeller(), spans)
        sizes = np.outer(diameters, (1, 1, 0.004))
        disc, arrow = meshes.unit_solid("cylinder"), meshes.arrow()
        self._discs = add("discs", disc, sizes, opacity=0.22, cast_shadow=False)
        green = palette.linear(palette.THRUST)
        self._arrows = add("thrust", arrow, 0 * sizes, batched_colors=green, cast_shadow=False)

    @property
    def visible(self) -> bool:
        """Whether it is drawn at all, with its label and its lines."""
        return self._root.visible

    @visible.setter
    def visible(self, visible: bool) -> None:
        self._root.visible = visible

    def show(self, pose: Pose) -> None:
        """Move the body to a pose, turn the propellers, and scale the thrust arrows."""
        self.position = pose.position
        self._body.position, self._body.wxyz = pose.position + self._lift, wxyz(pose.orientation)
        self._shadow.position = np.append(pose.position[:2], _SHADOW_LIFT)
        span = np.clip(pose.time - self._time, -_LONGEST_FRAME, _LONGEST_FRAME)
        self._time, count = pose.time, len(self._kf)
        speeds, thrusts = _fitted(pose.rotor_speeds, count), _fitted(pose.thrusts, count)
        if pose.thrusts is None:
            thrusts = self._kf * speeds**2
        share = speeds / self.vehicle.hover_speed(World.gravity)
        self._discs.visible = bool(share.max() > 0.2)
        if span and share.any():
            self._angles += self._handedness * np.sqrt(np.abs(share)) * _SHOWN_SPIN * span
            turned = self._tilts * Rotation.from_rotvec(np.outer(self._angles, (0, 0, 1)))
            self._blades.batched_wxyzs = turns = wxyz(turned.as_quat()).astype(np.float32)
            for number, propeller in self._propellers.items():
                propeller.wxyz = turns[number]
        # In a hover an arrow is 0.6 of the reach. A scale of zero has no normals.
        lengths = np.maximum(thrusts * count / (self.vehicle.mass * World.gravity), 1e-4) * 0.6
        widths = np.minimum(lengths, 0.12)
        scales = np.column_stack([widths, widths, lengths]) * self.reach
        self._arrows.batched_scales = scales.astype(np.float32)

    def show_plan(self, points: Floats) -> None:
        """Draw the planned path through n x 3 points; fewer than two remove it."""
        self._draw("plan", points, palette.PLAN, 1.5)

    def show_trail(self, points: Floats) -> None:
        """Draw the flown path through n x 3 points, with a gap at each row of NaN."""
        self._draw("trail", points, palette.TRAIL, 2.5)

    def on_click(self, action: Callable[[], None]) -> None:
        """Call `action`, on a thread of viser's, when the airframe is clicked."""
        for solid in self._solids:
            solid.on_click(lambda _: action())

    def remove(self) -> None:
        """Take the vehicle and its lines out of the scene."""
        self._root.remove()

    def _draw(self, name: str, points: Floats, colour: palette.Colour, pixels: float) -> None:
        segments = np.stack([points[:-1], points[1:]], axis=1).astype(np.float32)
        if not len(segments := segments[np.isfinite(segments).all(axis=(1, 2))]):
            with contextlib.suppress(KeyError):
                self._lines.pop(name).remove()
            return
        if name in self._lines:
            self._lines[name].points = segments
        else:
            path = f"{self._path}/{name}/line"
            self._lines[name] = self._scene.add_line_segments(
                path, segments, colour, thickness=pixels, thickness_units="screen"
            )


def _fitted(values: Floats | None, count: int) -> Floats:
    """Zeros, where the values are missing or belong to the vehicle before this one."""
    if values is None or len(values) < count:
        return np.zeros(count)
    return np.nan_to_num(values[:count])
