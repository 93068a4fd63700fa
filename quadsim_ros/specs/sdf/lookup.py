"""Finds the file that a URI names, on this machine. Nothing is downloaded.

Every answer goes into the snapshot in use, so that a sweep's workers need neither the same
folders nor the same environment.
"""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import unquote

from quadsim_ros.errors import InputError
from quadsim_ros.formats.snapshot import absolute, expand_home, looked_up
from quadsim_ros.specs.sdf.elements import read_xml

SEARCH_PATHS = (
    "GZ_SIM_RESOURCE_PATH",
    "IGN_GAZEBO_RESOURCE_PATH",
    "GAZEBO_MODEL_PATH",
    "GAZEBO_RESOURCE_PATH",
    "SDF_PATH",
    "ROS_PACKAGE_PATH",
)
SUFFIXES = (".sdf", ".urdf", ".world", ".xacro", ".jinja", ".erb")
_is_dir, _is_file = os.path.isdir, os.path.isfile  # unlike Path's, these never raise
_FUEL = re.compile(
    r"https?://[^/]+/[\d.]+/([^/]+)/(models|worlds)/([^/]+)(?:/(\d+|tip))?(?:/files/(.+))?/?", re.I
)


def find_description(name: str | Path, beside: Path = Path()) -> Path | None:
    """The SDF or URDF that a user names, or None if the name is of something else, such as YAML.

    The name is a file, a model's folder, its model.config, or a URI such as model://x500. A file
    is told by its suffix, or by starting as XML. Raises InputError for a URI that is not found.
    """
    if uri := re.fullmatch(r"(model|package|file|https?):/+(.*)", str(name)):  # Path drops a slash
        text = f"{uri[1]}://{'/' * (uri[1] == 'file')}{uri[2]}"
        if found := find_model(text, beside / "_"):
            return found
        raise InputError(not_found(text))
    path = beside / expand_home(Path(name))
    return _remembered(f"{path}#description", lambda: _description_at(path))


def description_beside(folder: Path, name: str) -> Path | None:
    """As `find_description`, for a name in a file in this folder. It is None if not found."""
    try:
        found = find_description(name, folder) if name else None
    except InputError:
        return None
    # Through the folder as it was given, so that a sweep still resumes when that has moved.
    is_inside = found and found.is_relative_to(_normal(folder))
    return folder / found.relative_to(_normal(folder)) if found and is_inside else found


def find_model(uri: str, named_in: Path) -> Path | None:
    """The SDF or URDF of the model that an <include> in the file `named_in` asks for."""
    return _remembered(f"{named_in}#model={uri}", lambda: _search_model(uri, _normal(named_in)))


def find_file(uri: str, named_in: Path) -> Path | None:
    """The absolute path of a mesh or an image that the file `named_in` asks for."""
    return _remembered(f"{named_in}#file={uri}", lambda: _search_file(uri, _normal(named_in)))


def find_in_model(uri: str, named_in: Path) -> Path | None:
    """Where model://NAME/PATH would lie, if that model is found."""
    parts = re.fullmatch(r"(model://[^/]+)/(.+)", uri)
    model = parts and find_model(parts[1], named_in)
    return model.parent / parts[2] if parts and model else None


def not_found(uri: str) -> str:
    """A message that names a URI which was not found, and says what to do."""
    uri = uri[:300]
    if re.match(r"https?://", uri):
        model = re.sub(r"(/(\d+|tip))?/files/.*", "", uri)
        how = f'run: gz fuel download -u "{model}"' if _FUEL.fullmatch(uri) else "save it"
        return f"{uri} is remote, and nothing is downloaded; {how}, or put it beside this file"
    if uri.startswith("package://"):
        return f"{uri} is not found; source its workspace, or put its package beside this file"
    if uri.startswith("model://"):
        advice = "put its folder beside this file, or add the folder above that"
        stock = "Gazebo Classic's stock models are in the repository osrf/gazebo_models"
        return f"{uri} is not found; {advice} to GZ_SIM_RESOURCE_PATH ({stock})"
    if uri.removeprefix("file://").startswith("/"):
        return f"{uri} is not found; correct its path"
    return f"{uri} is not found, beside this file or on GZ_SIM_RESOURCE_PATH"


def _remembered(question: str, search: Callable[[], Path | None]) -> Path | None:
    answer = looked_up(question, lambda: str(search() or ""))
    return Path(answer) if answer else None


def _normal(path: Path) -> Path:
    return Path(os.path.normpath(absolute(path)))


def _search_model(uri: str, named_in: Path) -> Path | None:
    files = filter(None, map(_model_file, _candidates(uri, named_in.parent)))
    is_remote = _FUEL.fullmatch(uri)  # a model often wraps the remote one of the same name
    return next((file for file in files if not (is_remote and file == named_in)), None)


def _search_file(uri: str, named_in: Path) -> Path | None:
    return next(filter(_is_file, _candidates(uri, named_in.parent, any_name=True)), None)


def _description_at(path: Path) -> Path | None:
    if _is_dir(path) or (path.name == "model.config" and _is_file(path)):
        return _model_file(path if _is_dir(path) else path.parent)
    if not _is_file(path):
        return None
    try:
        with path.open("rb") as file:
            opening = file.read(4096)
    except OSError:  # the reader says why
        opening = b""
    is_xml = re.search(rb"\A\W*<.*<(sdf|robot)\s|\A\W*<(sdf|robot)\s", opening, re.S)
    is_yaml = path.suffix.lower() in (".yaml", ".yml")
    return path if (is_xml and not is_yaml) or path.suffix.lower() in SUFFIXES else None


def _model_file(path: Path) -> Path | None:
    """The file itself, or that of a model's folder: the newest that its model.config lists."""
    if not _is_dir(path):
        return path if _is_file(path) else None
    names = ["model.sdf", f"{path.name}.sdf", "model.urdf", f"{path.name}.urdf"]
    if _is_file(path / "model.config"):
        listed = read_xml(path / "model.config").find_all("sdf")
        listed.sort(key=lambda sdf: version_of(sdf.get("version")), reverse=True)
        names[:0] = [sdf.text for sdf in listed]
    names += [name + template for name in names for template in (".jinja", ".erb", ".xacro")]
    return next(filter(_is_file, (path / name for name in names)), None)


def version_of(text: str) -> tuple[int, ...]:
    """A version such as "1.10" as numbers, to compare."""
    return tuple(int(part) for part in re.findall(r"\d{1,9}", text))


def _candidates(uri: str, folder: Path, any_name: bool = False) -> Iterator[Path]:
    """Absolute paths that the URI may mean, the likeliest first."""
    uri = re.sub(r"^(?:file://)?\$\(find ([^)]+)\)", r"package://\1", uri.replace("\\", "/"))
    if fuel := _FUEL.fullmatch(unquote(uri)):
        owner, kind, model, version, inner = fuel.groups("")
        yield from (path / inner for path in _fuel_cache(owner, kind, model, version))
        uri = f"model://{model}/{inner}"
    scheme, _, rest = uri.rpartition("://")
    if scheme not in ("", "file", "model", "package") or not rest:
        return
    is_named = scheme in ("model", "package")
    spellings = dict.fromkeys((rest, unquote(rest)))
    paths = [Path(text.lstrip("/")) if is_named else expand_home(Path(text)) for text in spellings]
    for root in _roots(folder):
        yield from (_normal(root / path) for path in paths)
    if any_name and is_named and (inner_parts := paths[0].parts[1:]):
        # The folder of a download often has another name than the model or the package in it.
        yield from (root.joinpath(*inner_parts) for root in (folder, folder.parent))


def _roots(folder: Path) -> Iterator[Path]:
    yield from (folder, folder / "models", folder.parent, folder.parent / "models")
    for variable in SEARCH_PATHS:
        yield from _folders_in(variable)
    for prefix in _folders_in("AMENT_PREFIX_PATH"):
        yield prefix / "share"
    for ancestor in folder.parents:
        yield from (ancestor, ancestor / "models")
    yield expand_home(Path("~/.gazebo/models"))


def _folders_in(variable: str) -> list[Path]:
    listed = os.environ.get(variable, "").split(os.pathsep)
    return [expand_home(Path(folder)).absolute() for folder in listed if folder]


def _fuel_cache(owner: str, kind: str, model: str, version: str) -> list[Path]:
    """The versions of a model that Gazebo has downloaded, the one asked for or newest first."""
    caches = _folders_in("GZ_FUEL_CACHE_PATH") + _folders_in("IGN_FUEL_CACHE_PATH")
    caches += [expand_home(Path(f"~/.{name}/fuel")) for name in ("gz", "ignition")]
    folders = [
        server / spell(owner) / kind.lower() / spell(model)
        for cache in caches
        for server in _inside(cache)
        for spell in (str.lower, str)
    ]
    versions = [path for folder in folders for path in _inside(folder)]
    return sorted(versions, key=lambda v: (v.name == version, version_of(v.name)), reverse=True)


def _inside(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except (OSError, ValueError):
        return []
