"""Keys that obstacles and vehicles share: files, scales and colours. And a vehicle's meshes."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from quadsim_ros.formats.document import Entry
from quadsim_ros.formats.limits import MAX_ROTORS
from quadsim_ros.formats.mesh_file import split_submesh
from quadsim_ros.formats.notices import notify, summary_of
from quadsim_ros.formats.schema import FieldError, Rule, Vector, convert, field, read
from quadsim_ros.formats.snapshot import absolute, expand_home, is_file
from quadsim_ros.specs.sdf.lookup import find_file, not_found

SCALES = (-1e6, 1e6)  # a negative one mirrors


def read_path(entry: Entry, key: str) -> Any:
    """A relative path starts at the file that gives it. A URI that is not found stays as it is."""
    if entry.value is None:
        return None
    text, given_in = convert(str, Rule(""), entry, key), _file_of(entry)
    if is_uri(text):
        uri, submesh = split_submesh(text)
        found = find_file(uri, given_in or Path("_"))
        return f"{found}{'' if submesh is None else f'#{submesh}'}" if found else text
    folder = given_in.parent if given_in else Path()
    return str(absolute(folder / expand_home(Path(text))))


def is_uri(path: str) -> bool:
    """Whether it is written as model://, package:// and the like."""
    return bool(re.match(r"\w\w+://", path))


def _file_of(entry: Entry) -> Path | None:
    given_in = re.fullmatch(r"(.+):\d+", entry.origin)
    return Path(given_in[1]) if given_in else None


def colour_field(doc: str) -> Any:
    """Red, green and blue from 0 to 1, or "#rrggbb"."""
    return field(doc, None, "", (0, 1), reader=_read_colour)


def _read_colour(entry: Entry, key: str) -> Any:
    if not isinstance(entry.value, str):
        return convert(Vector | None, Rule("", "", 0, 1), entry, key)
    if not re.fullmatch(r"#[0-9a-fA-F]{6}", entry.value):
        wanted = 'red, green and blue from 0 to 1, or "#rrggbb" in quotes'
        raise entry.error(key, f"expected {wanted}, got {entry.shown()}")
    return tuple(byte / 255 for byte in bytes.fromhex(entry.value[1:]))


def per_axis(scale: float | Vector | None) -> Vector:
    """A `scale` as three factors."""
    factor = 1.0 if scale is None else scale
    return factor if isinstance(factor, tuple) else (factor, factor, factor)


def check_scale(scale: float | Vector | None) -> None:
    """Refuse one that flattens a mesh."""
    if min(map(abs, per_axis(scale))) < 1e-9:
        raise FieldError("scale", "0 would flatten the mesh")


@dataclass(frozen=True, kw_only=True)
class VehicleMesh:
    """A mesh that shows a part of a vehicle. It is only drawn: contact goes by the envelope."""

    file: str = field("STL, OBJ, Collada, glTF or PLY", reader=read_path)
    scale: float | Vector = field("one factor, or one per axis", 1.0, "", SCALES)
    position: Vector = field("of its origin, in the body frame", (0.0, 0.0, 0.0), "m", (-20, 20))
    rpy_deg: Vector = field("roll, pitch, yaw", (0.0, 0.0, 0.0), "deg", (-360, 360))
    colour: Vector | None = colour_field("in place of the file's own")
    rotor: int | None = field("it turns with this rotor", None, "", (0, MAX_ROTORS - 1))

    def __post_init__(self) -> None:
        check_scale(self.scale)


def read_vehicle_meshes(entry: Entry, key: str) -> Any:
    """A path, the keys of one mesh, or a list of either."""
    if entry.value is None:
        return None
    is_list = isinstance(entry.value, list)
    items = entry.value if is_list else [entry]
    keyed = (e if isinstance(e.value, dict) else Entry({"file": e}, e.origin) for e in items)
    meshes = tuple(
        read(VehicleMesh, e, f"{key}[{n}]" if is_list else key) for n, e in enumerate(keyed)
    )
    # Only for a file: a bag's vehicle is read from a mapping, and needs none of its originals.
    files = dict.fromkeys(split_submesh(mesh.file)[0] for mesh in meshes if _file_of(entry))
    if missing := [file for file in files if not is_file(Path(file))]:
        problems = [not_found(f) if is_uri(f) else f"{f}: no such file" for f in missing]
        notify(f"{entry.origin}: {key}: not drawn: {summary_of(problems)}")
    return meshes
