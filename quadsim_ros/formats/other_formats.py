"""Recognises other programs' files by their content, to say what they are and what to do."""

import contextlib
import re
from pathlib import Path
from typing import NamedTuple

from quadsim_ros.errors import InputError

OPENING = 16_384  # bytes that tell the format

_AS_VEHICLE = "give it as the vehicle, or to quadsim convert (docs/gazebo_vehicles.md)"
_AS_SDF = "give it as the vehicle or the world, or to quadsim convert (docs/gazebo_worlds.md)"
_EXPANDED = "expand it with xacro, and give the URDF as the vehicle"
_AS_OBSTACLE = "name it in a world file, as an obstacle with shape: mesh (docs/worlds.md)"
_AS_MESH = "export it as STL, OBJ, Collada, glTF or PLY, for a mesh obstacle (docs/worlds.md)"
_AS_SURFACE = f"make a surface of it, and {_AS_MESH}"
_AS_EITHER = "write it as a vehicle or a world file (docs/vehicles.md, docs/worlds.md)"
_AS_LOG = "and make a flight log of its columns (docs/fitting.md)"
_BY_MAVLOGDUMP = f"export it with mavlogdump.py --format csv, {_AS_LOG}"
_AS_WAYPOINTS = "export its points as a CSV of latitude, longitude and altitude"
_AS_CSV = "export its table as CSV"
_IN_FIRMWARE = "load it into the firmware; our parameters are YAML (docs/running.md)"
_FOR_BAGS = "give it to quadsim report, export, replay, fit or compare"
_ROS_2_BAG = "a ROS 2 bag"

_BLANK = rb"(?:\xef\xbb\xbf)?\s*"
_PROLOGUE = _BLANK + rb"(?:<\?[^>]*>\s*|<!--(?:(?!-->).)*-->\s*|<!doctype[^>]*>\s*)*"
_OBJ_HEADER = rb"(?:(?:#|mtllib |usemtl |[og] )[^\n]*\n|\r?\n)*"


def _xml(root: bytes) -> bytes:
    return rb"(?i)" + _PROLOGUE + rb"<" + root + rb"[\s/>]"


# How a file begins, what it is, and what to do. The first that matches holds.
_FORMATS = (
    (rb"ULog\x01\x12\x35", "a PX4 ULog", f"export it with ulog2csv, {_AS_LOG}"),
    (rb"\xa3\x95\x80", "an ArduPilot DataFlash log", _BY_MAVLOGDUMP),
    (rb"FMT, ?128, ?89, ?FMT", "an ArduPilot DataFlash log", _BY_MAVLOGDUMP),
    # Microseconds since 1970, and then a packet.
    (rb"\x00[\x04-\x09].{6}[\xfd\xfe]", "a MAVLink telemetry log", _BY_MAVLOGDUMP),
    (rb"H Product:Blackbox", "a Blackbox log", f"export it with blackbox_decode, {_AS_LOG}"),
    (rb"#ROSBAG V", "a ROS 1 bag", "make a ROS 2 bag of it with rosbags-convert"),
    (rb"\x89MCAP", f"an MCAP file, as in {_ROS_2_BAG}", _FOR_BAGS),
    (rb"SQLite format 3\x00", f"an SQLite file, as in {_ROS_2_BAG}", _FOR_BAGS),
    (rb"rosbag2_bagfile_information:", f"the metadata of {_ROS_2_BAG}", _FOR_BAGS),
    (_xml(rb"(?:sdf|gazebo)"), "a Gazebo SDF file", _AS_SDF),
    (_xml(rb"robot\s[^>]*xmlns:xacro=\S*"), "a URDF in xacro", _EXPANDED),
    (_xml(rb"robot"), "a URDF file", _AS_VEHICLE),
    (_xml(rb"mujoco"), "a MuJoCo model", _AS_EITHER),
    (rb"#usda \d|PXR-USDC", "a USD scene", _AS_EITHER),
    (rb"#VRML_SIM ", "a Webots file", _AS_EITHER),
    (_xml(rb"collada"), "a COLLADA mesh", _AS_OBSTACLE),
    (rb"(?i)" + _BLANK + rb"solid\b[^\n]*\n\s*(?:facet\s|endsolid)", "an STL mesh", _AS_OBSTACLE),
    (rb"glTF[\x01\x02]\x00", "a glTF mesh", _AS_OBSTACLE),
    (rb'\s*\{\s*"(?:asset"\s*:\s*\{|accessors"\s*:\s*\[)', "a glTF mesh", _AS_OBSTACLE),
    (_OBJ_HEADER + rb"(?:v(?: +-?\d\S*){3}[^\n]*\n){2}", "an OBJ mesh", _AS_OBSTACLE),
    (rb"ply\r?\nformat ", "a PLY mesh or point cloud", _AS_OBSTACLE),
    (rb"# \.PCD v", "a PCD point cloud", _AS_SURFACE),
    (rb"Kaydara FBX", "an FBX mesh", _AS_MESH),
    (rb"ISO-10303-21;", "a STEP model", _AS_MESH),
    (_xml(rb"kml"), "a KML file", _AS_WAYPOINTS),
    (_xml(rb"gpx"), "a GPX file", _AS_WAYPOINTS),
    (_xml(rb"launch"), "a launch file", "start it with ros2 launch"),
    (_xml(rb"html"), "a web page", "if it was a download, fetch the raw file instead"),
    (rb"version https://git-lfs", "a Git LFS pointer", "fetch the file with git lfs pull"),
    (rb"# Onboard parameters for ", "a QGroundControl parameter file", _IN_FIRMWARE),
    (rb"PK\x03\x04.*(?:Content_Types|xl/|opendocument)", "a workbook or document", _AS_CSV),
    (rb"\xd0\xcf\x11\xe0", "a workbook or document", _AS_CSV),
    (rb"PK\x03\x04|\x1f\x8b\x08|\x28\xb5\x2f\xfd|\xfd7zXZ", "an archive", "unpack it first"),
    (rb"MATLAB \d\.\d MAT-file", "a MATLAB file", _AS_CSV),
    (rb"\x93NUMPY", "a NumPy array", _AS_CSV),
    (rb"\x89HDF\r\n", "an HDF5 file", _AS_CSV),
    (rb"PAR1\x15", "a Parquet file", _AS_CSV),
)
# Those that `load_mesh` reads, with their usual suffixes.
MESH_FORMATS = {
    "a COLLADA mesh": ".dae",
    "an STL mesh": ".stl",
    "a glTF mesh": ".gltf",
    "an OBJ mesh": ".obj",
    "a PLY mesh or point cloud": ".ply",
}


class Format(NamedTuple):
    """What a file is, and what to do with it where it is not expected."""

    name: str
    advice: str


def format_of(path: Path, opening: bytes | None = None) -> Format | None:
    """The format of a file by its first bytes, if it is one of those above."""
    size = 0
    with contextlib.suppress(OSError, ValueError):  # the reader says why it cannot be read
        if path.is_file():
            size = path.stat().st_size
            with path.open("rb") as file:
                opening = opening or file.read(OPENING)
    if not opening:
        return None
    # A binary STL has no signature, but counts its triangles, of 50 bytes each.
    if size == 84 + 50 * int.from_bytes(opening[80:84], "little") and b"\0" in opening:
        return Format("an STL mesh", _AS_OBSTACLE)
    known = (Format(name, todo) for start, name, todo in _FORMATS if re.match(start, opening, re.S))
    return next(known, None)


def refuse_other_format(path: Path, opening: bytes | None = None) -> None:
    """Raise InputError if the file is of a known format, which the caller does not read."""
    if found := format_of(path, opening):
        raise InputError(f"{path}: is {found.name}, which cannot be read here; {found.advice}")
