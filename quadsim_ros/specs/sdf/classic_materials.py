"""The colour and texture of a Gazebo Classic material, which a script in Ogre's language gives."""

import functools
import re
from pathlib import Path

from quadsim_ros.errors import InputError
from quadsim_ros.formats.meshes.source import as_colour
from quadsim_ros.formats.notices import ignore, notices_to
from quadsim_ros.formats.schema import Vector
from quadsim_ros.formats.snapshot import absolute, looked_up
from quadsim_ros.formats.text import read_text
from quadsim_ros.specs.sdf.elements import Element
from quadsim_ros.specs.sdf.lookup import find_file, find_in_model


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
        if name.startswith("Gazebo/"):  # `read_material` knows these
            return None, None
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
    folder = find_in_model(uri, named_in) or named_in.parent / re.sub(
        r"^(model://[^/]+/|file://)", "", uri
    )
    names = looked_up(f"{folder}#scripts", lambda: "\n".join(_listed(folder)))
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
