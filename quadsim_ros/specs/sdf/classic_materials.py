"""The colour and texture of a Gazebo Classic material, which a script in Ogre's language gives."""

import functools
import re
from pathlib import Path

from quadsim_ros.errors import InputError
from quadsim_ros.formats.meshes.source import as_colour
from quadsim_ros.formats.notices import ignore, notices_to
from quadsim_ros.formats.schema import Vector
from quadsim_ros.formats.snapshot import absolute, recall, remember
from quadsim_ros.formats.text import read_text
from quadsim_ros.specs.sdf.elements import Element
from quadsim_ros.specs.sdf.lookup import find_file, find_model

# Gazebo's own textures are not here, so each has about its mean colour.
_STOCK: dict[str, Vector] = {
    "gazebo/wood": (0.66, 0.48, 0.29),
    "gazebo/woodfloor": (0.6, 0.42, 0.24),
    "gazebo/woodpallet": (0.65, 0.55, 0.4),
    "gazebo/bricks": (0.58, 0.3, 0.22),
    "gazebo/grass": (0.3, 0.45, 0.18),
    "gazebo/road": (0.25, 0.25, 0.25),
    "gazebo/residential": (0.35, 0.35, 0.35),
    "gazebo/primary": (0.3, 0.3, 0.3),
    "gazebo/ceilingtiled": (0.85, 0.85, 0.82),
    "gazebo/paintedwall": (0.85, 0.83, 0.78),
    "gazebo/zincyellow": (0.97, 0.95, 0.21),
    "gazebo/redbright": (0.87, 0.26, 0.07),
}


class Scripts:
    """Reads each folder of scripts once."""

    def __init__(self) -> None:
        self.looks = functools.cache(self._looks)

    def of(self, visual: Element) -> tuple[Vector | None, Path | None]:
        """The colour and the image file of a <visual>'s script. Either may be unknown."""
        uris = tuple(uri.text.rstrip("/") for uri in visual.find_all("material/script/uri"))
        return self.looks(visual.string("material/script/name"), uris, visual.file)

    def _looks(
        self, name: str, uris: tuple[str, ...], named_in: Path
    ) -> tuple[Vector | None, Path | None]:
        if name.lower().startswith("gazebo/"):
            return _STOCK.get(name.lower()), None
        scripts = [script for uri in uris for script in _scripts_at(uri, named_in)]
        for script in scripts:
            if (body := _definition(script, name)) is None:
                continue
            colours = (re.search(rf"(?m)^\s*{key}\s+(.*)", body) for key in ("diffuse", "ambient"))
            colour = next((as_colour(found[1].split()) for found in colours if found), None)
            texture = re.search(r'\btexture\s+(?:"([^"]+)"|([^\s}]+))', body)
            if not texture:
                return colour, None
            folders = (
                *uris,
                *map(str, (absolute(script.parent.parent / "textures"), absolute(script.parent))),
            )
            files = (find_file(f"{at}/{texture[1] or texture[2]}", named_in) for at in folders)
            return colour, next(filter(None, files), None)
        return None, None


def _scripts_at(uri: str, named_in: Path) -> list[Path]:
    if uri.endswith(".material"):
        return list(filter(None, [find_file(uri, named_in)]))
    if in_model := re.fullmatch(r"(model://[^/]+)/(.*)", uri):
        folder = (find_model(in_model[1], named_in) or named_in).parent / in_model[2]
    else:
        folder = named_in.parent / uri.removeprefix("file://")
    question = folder / "#scripts"  # kept in the snapshot, for a sweep's workers
    if (names := recall(question)) is None:
        names = remember(question, "\n".join(_listed(folder)))
    return [folder / name for name in names.splitlines()]


def _listed(folder: Path) -> list[str]:
    try:
        return sorted(path.name for path in folder.glob("*.material"))
    except (OSError, ValueError):
        return []


def _definition(script: Path, name: str) -> str | None:
    """From the material's name to the next material, without comments."""
    try:
        with notices_to(ignore):  # only comments have accents
            text = re.sub(r"//.*", "", read_text(script))
    except InputError:
        return None
    _, *rest = re.split(r'(?m)^[ \t]*material[ \t]+"?([^\s"{]+)', text)
    return dict(zip(rest[::2], rest[1::2], strict=True)).get(name)
