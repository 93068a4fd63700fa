"""Wavefront OBJ, with the diffuse colours and textures of its MTL files."""

import io
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from quadsim_ros.errors import InputError
from quadsim_ros.formats.meshes.source import Instance, Source, Surface, as_colour

_MAP_OPTIONS = r"^(?:-\w+(?:\s+(?:[-+.\d]+|on|off)(?=\s))*\s+)*"


def read_obj(source: Source) -> list[Instance]:
    """A surface for each material. Its parts are named by `o` and `g`."""
    library = source.library("trimesh.exchange.obj")
    text = _tidied(source.read())
    source.check_triangles(text.count("\nf "))
    if "\nf " not in text:
        if "\nv " in text:
            raise source.error("has points or lines, but no faces; make a surface of it")
        raise source.error("is no OBJ file: it has no vertices and no faces")
    materials = _materials(source, re.findall(r"\nmtllib +([^\n]+)", text))
    if source.submesh is not None:
        text = "".join(_wanted_groups(source, text))
        if "\nf " not in text:
            return []
    # trimesh is told only the materials' names and numbers, so that it opens no file.
    listed = {"names": "".join(f"newmtl {name}\nnumber {n}\n" for n, name in enumerate(materials))}
    numbered = list(materials.values())
    file = _ReadOnce(f"mtllib names{text}")
    del text
    try:
        meshes = library.load_obj(file, resolver=listed)["geometry"].values()
    except IndexError:
        raise source.error("is cut short, or a face refers to a vertex that it lacks") from None
    instances = []
    for mesh in reversed(meshes):  # into the file's order
        visual, faces = mesh.get("visual"), mesh["faces"]
        if faces.shape[1:] != (3,):
            faces = source.library("trimesh.geometry").triangulate_quads(faces)
        number = getattr(getattr(visual, "material", None), "kwargs", {}).get("number")
        material = numbered[int(number[0])] if number else {}
        uv, texture = getattr(visual, "uv", None), material.get("map_kd")
        surface = Surface(
            vertices=mesh["vertices"],
            faces=faces,
            colour=as_colour(material.get("kd", "").split()),
            vertex_colours=mesh.get("vertex_colors"),
            uv=None if uv is None else np.asarray(uv),
            image=source.image(re.sub(_MAP_OPTIONS, "", texture)) if texture else None,
        )
        instances.append(Instance(surface))
    return instances


class _ReadOnce(io.TextIOBase):
    """A file that lets go of its text when it is read, since that may be hundreds of MB."""

    def __init__(self, text: str) -> None:
        self._texts = [text]

    def read(self, size: int | None = -1, /) -> str:
        return self._texts.pop() if self._texts else ""


def _tidied(data: bytes) -> str:
    """As trimesh needs it: no tabs, indents, comments or relative indices. And no normals."""
    text = "\n" + data.decode("utf-8-sig", errors="replace")
    del data
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\\\n", " ").replace("\t", " ")
    text = re.sub(r"\n +", "\n", text)
    text = re.sub(r"\n(?:vn |#)[^\n]*", "", re.sub(r" #[^\n]*", "", text))
    if re.search(r"\nf +-", text):
        return "\n".join(_absolute(text.split("\n")))
    return "".join(map(_without_normals, re.findall(r"(?s).{1,1000000}[^\n]*", text)))


def _without_normals(lines: str) -> str:
    """Corners as 1/2 for 1/2/3, and 1 for 1//3, which saves a third of trimesh's memory."""
    # A corner that has no normal would lose its uv.
    if "/" not in lines or re.search(r" \d+/\d+(?!\S)", lines):
        return lines
    return re.sub(r"/(?<=\d/)/?\d+(?!\S)", "", lines)


def _absolute(lines: list[str]) -> Iterator[str]:
    """A negative index counts back from its own line, and trimesh would from the file's end."""
    counts = {"v": 0, "vt": 0}
    for line in lines:
        keyword, _, rest = line.partition(" ")
        if keyword in counts:
            counts[keyword] += 1
        elif keyword == "f":
            corners = (zip(word.split("/"), counts.values(), strict=False) for word in rest.split())
            line = "f " + " ".join(
                "/".join(str(int(i) + n + 1) if i[0] == "-" else i for i, n in corner if i)
                for corner in corners
            )
        yield line


def _wanted_groups(source: Source, text: str) -> Iterator[str]:
    """The text without the faces of other parts."""
    before, *rest = re.split(r"\n[og] +([^\n]*)", text)
    for name, lines in zip(["", *rest[::2]], [before, *rest[1::2]], strict=True):
        yield lines if source.wants(name.strip()) else re.sub(r"\nf [^\n]*", "", lines)


def _materials(source: Source, files: list[str]) -> dict[str, dict[str, Any]]:
    """The rest of each line by its keyword, for each material."""
    materials: dict[str, dict[str, Any]] = {}
    for name in dict.fromkeys(files):
        try:
            text = source.read(source.find(name.strip())).decode("utf-8-sig", errors="replace")
        except InputError as error:
            source.notices.append(f"{source.path}: shown without its materials: {error}")
            continue
        material: dict[str, Any] = {}
        for keyword, rest in re.findall(r"(?m)^[ \t]*(\w+)[ \t]+(\S[^\r\n]*)", text):
            if keyword.lower() == "newmtl":
                material = materials[" ".join(rest.split())] = {}
            else:
                material[keyword.lower()] = rest.strip()
    return materials
