"""A model's visual meshes, as the `mesh` of a vehicle file."""

import contextlib
from pathlib import Path
from typing import Any

from quadsim_ros.errors import InputError
from quadsim_ros.formats.mesh_file import MESH_SUFFIXES
from quadsim_ros.formats.notices import listed
from quadsim_ros.specs.sdf.multirotor.assembly import Assembly
from quadsim_ros.specs.sdf.outlines import mesh_pose
from quadsim_ros.specs.sdf.poses import Pose, position_of, rpy_deg_of
from quadsim_ros.specs.sdf.scene import Geometry, Link, Shape
from quadsim_ros.specs.sdf.shapes import scale_key


def mesh_path(geometry: Geometry) -> str | None:
    """A mesh as `load_mesh` names it; None if it is not found."""
    found = geometry.mesh.find() if geometry.mesh else None
    return f"{found}{'#' * bool(geometry.submesh)}{geometry.submesh}" if found else None


def find_meshes(
    assembly: Assembly, hull: Link, rotors: list[Link], to_body: Pose
) -> list[dict[str, Any]]:
    """The keys of each mesh. There are none unless all those of the link `hull` are found."""
    visuals = [(link, v) for link in assembly.links for v in link.visuals if v.material.opacity > 0]
    meshes, lost, drawn_links, is_whole = [], [], set(), True
    for link, visual in visuals:
        if (reference := visual.geometry.mesh) is None:
            continue
        path = mesh_path(visual.geometry)
        if path and Path(reference.uri).suffix.lower() in MESH_SUFFIXES:
            turning = {"rotor": rotors.index(link)} if link in rotors else {}
            meshes.append(_keys(visual, path, to_body) | turning)
            drawn_links.add(link)
        else:
            lost.append(reference.uri.rpartition("/")[2])
            is_whole &= link is not hull
    is_drawn = is_whole and bool(drawn_links - set(rotors)) and not _is_plain(hull)
    if lost:
        instead = "" if is_drawn else ", so it is drawn from its rotors and feet"
        problem = "visual meshes that are not found, or of an unknown format"
        assembly.ignored.append(f"{problem} ({listed(lost)}){instead}")
    if plain := sum(visual.geometry.mesh is None for _, visual in visuals) * is_drawn:
        assembly.ignored.append(f"visuals that are no meshes ({plain})")
    return meshes if is_drawn else []


def _is_plain(link: Link) -> bool:
    return bool(link.visuals) and not any(visual.geometry.mesh for visual in link.visuals)


def _keys(visual: Shape, path: str, to_body: Pose) -> dict[str, Any]:
    pose = to_body @ visual.pose
    with contextlib.suppress(InputError):  # a mesh that does not load is not drawn either
        pose = mesh_pose(pose, visual.geometry, path)
    keys: dict[str, Any] = {"file": path, "position": position_of(pose)}
    if any(rpy_deg := rpy_deg_of(pose)):
        keys["rpy_deg"] = rpy_deg
    keys |= scale_key(visual.geometry.scale)
    # In RViz a URDF's colour yields to the mesh's own, and in Gazebo an SDF's does not.
    yields = visual.element.file.suffix.lower() == ".urdf" and not path.lower().endswith(".stl")
    if visual.material.colour and not yields:
        keys["colour"] = visual.material.colour
    return keys
