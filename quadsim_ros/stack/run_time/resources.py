"""What a request to spawn names: an obstacle, or a vehicle."""

import re
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

from quadsim_ros.errors import InputError, suggest
from quadsim_ros.formats.document import Entry, merge, wrap
from quadsim_ros.formats.mesh_file import MESH_SUFFIXES, split_submesh
from quadsim_ros.formats.schema import Vector, read
from quadsim_ros.formats.yaml_reader import parse, read_document
from quadsim_ros.maths.quaternions import Quaternion, from_yaw
from quadsim_ros.maths.rotations import from_rpy_degrees
from quadsim_ros.maths.vectors import ZERO
from quadsim_ros.specs.appearance import is_uri
from quadsim_ros.specs.fleet import FleetEntry
from quadsim_ros.specs.obstacle import Obstacle
from quadsim_ros.specs.obstacle_files import check_files
from quadsim_ros.specs.presets import locate, presets
from quadsim_ros.specs.sdf.kinds import kind_of_description
from quadsim_ros.specs.sdf.lookup import find_description
from quadsim_ros.specs.sdf.world import obstacle_document
from quadsim_ros.specs.sdf.world_obstacles import plain_name
from quadsim_ros.specs.vehicle import load_vehicle
from quadsim_ros.stack.run_time.refusal import RefusalError, refused_as

UNIT_SHAPES: dict[str, dict[str, Any]] = {
    "box": {"size": [1, 1, 1]},
    "cylinder": {"radius": 0.5, "height": 1},
    "sphere": {"radius": 0.5},
}
_OTHER_FORMATS = re.compile(r".*\.(xacro|mjcf|usd[acz]?)|(?!model:|package:)\w+://.*", re.I)
_OTHER_XML = re.compile(r"\s*<(?!.*<(?:sdf|robot)\b|sdf\b|robot\b)", re.S)
_FORMATS = "give a preset, a mesh file, or a file or text in YAML, SDF or URDF"


@dataclass(frozen=True)
class Resource:
    """`file` holds a vehicle file that came as text, and removes it when it is closed."""

    entity: Obstacle | FleetEntry
    name: str = ""  # its own, for a request that gives none
    file: IO[str] | None = None

    @property
    def pose(self) -> tuple[Vector, Quaternion]:
        """Its own, from the pose at which it is spawned."""
        if isinstance(entity := self.entity, Obstacle):
            return entity.position, from_rpy_degrees(entity.rpy_deg)
        return entity.start or ZERO, from_yaw(entity.yaw or 0.0)


def spawnables() -> list[str]:
    """The names that a `uri` may be, beside a path."""
    return [*presets("vehicle"), *UNIT_SHAPES]


def read_resource(uri: str, text: str) -> Resource:
    """The `uri` if there is one, or else the text. Raises RefusalError."""
    if not (uri or text.strip()):
        raise RefusalError("NO_RESOURCE", f"both uri and resource_string are empty; {_FORMATS}")
    name = unquote(uri.removeprefix("file://")) if uri.startswith("file://") else uri
    if _OTHER_FORMATS.fullmatch(name) or (not uri and _OTHER_XML.match(text)):
        raise RefusalError("UNSUPPORTED_FORMAT", f"{name or 'XML'} cannot be spawned; {_FORMATS}")
    with refused_as("RESOURCE_PARSE_ERROR"):
        if name in UNIT_SHAPES:
            return _obstacle(wrap({"shape": name} | UNIT_SHAPES[name], "uri"))
        if Path(split_submesh(name)[0]).suffix.lower() in MESH_SUFFIXES:
            return _obstacle(wrap({"shape": "mesh", "file": name}, "uri"))
        if not name and text.lstrip().startswith("<"):
            return _from_text(text, ".sdf", _model)
        path = _located(name) if name else None
        if path and find_description(path):
            return _model(str(path))
        document = read_document(path) if path else parse(text, "resource_string")
        if not (keys := document.mapping("")):
            raise document.error("", f"it names neither a shape nor a vehicle; {_FORMATS}")
        if "shape" in keys:
            return _obstacle(document)
        if "format" not in keys:
            entry = read(FleetEntry, document)
            return Resource(entry, entry.name or "")
        return _vehicle_file(name) if path else _from_text(text, ".yaml", _vehicle_file)


def _located(name: str) -> Path:
    try:
        return locate("vehicle", name)
    except InputError as error:
        problem = f'no preset or file "{name}"; {suggest(name, spawnables())}'
        problem = str(error) if is_uri(name) else problem
        raise RefusalError("RESULT_NOT_FOUND", problem) from None


def _obstacle(document: Entry) -> Resource:
    obstacle = read(Obstacle, merge(wrap({"position": ZERO}, document.origin), document))
    check_files([obstacle], document, "")
    return Resource(obstacle, obstacle.name or "")


def _model(name: str) -> Resource:
    """An SDF or a URDF: a multirotor, or else a model that is one obstacle."""
    if kind_of_description(Path(name)) == "vehicle":
        resource = _vehicle_file(name)
        return replace(resource, name=plain_name(resource.name))
    return _obstacle(obstacle_document(Path(name)))


def _vehicle_file(name: str) -> Resource:
    return Resource(FleetEntry(vehicle=Entry(name, "uri")), load_vehicle(name).name)


def _from_text(text: str, suffix: str, load: Callable[[str], Resource]) -> Resource:
    """The nodes take a vehicle by its file's name."""
    file = tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="vehicle_", suffix=suffix)  # noqa: SIM115
    file.write(text)
    file.flush()
    try:
        return replace(load(file.name), file=file)
    except InputError as error:
        file.close()
        raise InputError(str(error).replace(file.name, "resource_string")) from None
