"""glTF 2, as JSON or as GLB, with its scene and its base colours."""

import base64
import io
import json
import re
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from transforms3d.affines import compose
from transforms3d.quaternions import quat2mat

from quadsim_ros.errors import InputError
from quadsim_ros.formats.image_file import Pixels
from quadsim_ros.formats.limits import MAX_MESH_BYTES, MAX_TRIANGLES, MIB
from quadsim_ros.formats.meshes.source import Instance, Source, Surface, as_colour

_TRIANGLES, _STRIP, _FAN = 4, 5, 6  # a primitive's mode; lower ones are points and lines
_ONLY_LOOKS = r"KHR_(materials|texture|lights)_|EXT_texture_"  # extensions that leave the shape
_ATTRIBUTES = ("POSITION", "TEXCOORD_0", "COLOR_0")


def read_gltf(source: Source) -> list[Instance]:
    """A surface for each primitive at each node. Its parts are named by their nodes."""
    library = source.library("trimesh.exchange.gltf")
    tree, chunk = _unpacked(source)
    placed = []
    for node, matrix in _nodes(source, tree):
        if "mesh" in node and source.wants(node.get("name", "")):
            primitives = tree["meshes"][node["mesh"]]["primitives"]
            placed += [(p, matrix) for p in primitives if p.get("mode", _TRIANGLES) >= _TRIANGLES]
            source.check_nodes(len(placed))
    if not placed:
        return []
    source.check_triangles(sum(_triangle_count(tree, primitive) for primitive, _ in placed))
    buffers = _buffers(source, tree, chunk)
    primitives = {str(id(primitive)): primitive for primitive, _ in placed}
    geometry = io.BytesIO(json.dumps(_geometry_only(source, tree, primitives)).encode())
    meshes = library.load_gltf(geometry, resolver=buffers)["geometry"]
    surfaces = {
        name: _surface(source, tree, buffers, primitive, meshes[name])
        for name, primitive in primitives.items()
    }
    return [Instance(surfaces[str(id(primitive))], matrix) for primitive, matrix in placed]


def _unpacked(source: Source) -> tuple[dict[str, Any], bytes]:
    """The JSON, and a GLB's binary chunk."""
    text, chunk = source.read(), b""
    if text.startswith(b"glTF"):
        version, length, json_length = struct.unpack("<3I", text[4:16].ljust(12, b"\xff"))
        if len(text) < length:
            raise source.error("is cut short: it is not as long as its header says")
        if version < 2:
            raise source.error("is glTF 1; export it as glTF 2")
        text, chunk = text[20 : 20 + json_length], text[28 + json_length :]
    try:
        tree = json.loads(text)
    except ValueError as error:
        raise source.error(f"is cut short, or no glTF file: its JSON is wrong ({error})") from None
    if not isinstance(tree, dict) or "asset" not in tree:
        raise source.error('is no glTF file: it has no "asset"')
    if str(tree["asset"].get("version")).startswith("1"):
        raise source.error("is glTF 1; export it as glTF 2")
    for extension in tree.get("extensionsRequired", ()):
        if not re.match(_ONLY_LOOKS, extension):
            raise source.error(f"needs {extension}; export it without that, and uncompressed")
    return tree, chunk


def _nodes(source: Source, tree: dict[str, Any]) -> Iterator[tuple[Any, NDArray[np.float64]]]:
    """Each node of the scene, with its place."""
    if not tree.get("scenes"):
        yield from (({"mesh": n}, np.eye(4)) for n in range(len(tree.get("meshes", ()))))
        return
    roots = tree["scenes"][tree.get("scene", 0)].get("nodes", [])
    waiting, seen = [(index, np.eye(4)) for index in reversed(roots)], set()
    while waiting:
        index, above = waiting.pop()
        if index in seen:
            raise source.error(f"node {index} has two parents, or is its own ancestor")
        seen.add(index)
        source.check_nodes(len(seen))
        node = tree["nodes"][index]
        if "matrix" in node:
            matrix = above @ np.reshape(node["matrix"], (4, 4)).T
        else:
            turn = quat2mat(np.roll(node.get("rotation", (0, 0, 0, 1)), 1))
            matrix = above @ compose(
                node.get("translation", [0] * 3), turn, node.get("scale", [1] * 3)
            )
        yield node, matrix
        waiting += [(child, matrix) for child in reversed(node.get("children", []))]


def _triangle_count(tree: dict[str, Any], primitive: dict[str, Any]) -> int:
    corners = tree["accessors"][primitive.get("indices", primitive["attributes"]["POSITION"])]
    count = max(0, int(corners["count"]))
    return count // 3 if primitive.get("mode", _TRIANGLES) == _TRIANGLES else max(0, count - 2)


def _buffers(source: Source, tree: dict[str, Any], chunk: bytes) -> dict[str, bytes]:
    """Their content, by their numbers as text."""
    buffers, total = {}, 0
    for index, buffer in enumerate(tree.get("buffers", ())):
        uri = buffer.get("uri")
        try:
            content = chunk if uri is None else _inline(uri) or source.read(source.find(uri))
        except InputError as error:
            raise source.error(f"its buffer cannot be read: {error}") from None
        if len(content) < buffer["byteLength"]:
            raise source.error(f"its buffer {(uri or str(index))[:60]} is cut short")
        if (total := total + len(content)) > MAX_MESH_BYTES:
            raise source.error(f"its buffers are larger than {MAX_MESH_BYTES // MIB} MiB")
        buffers[str(index)] = content
    return buffers


def _inline(uri: str) -> bytes | None:
    return base64.b64decode(uri.partition(",")[2]) if uri.startswith("data:") else None


def _geometry_only(source: Source, tree: Any, primitives: dict[str, Any]) -> dict[str, Any]:
    """A file for trimesh that has a mesh for each primitive, and refers to no other file."""
    accessors: dict[int, int] = {}  # the new number by the old, since it reads every one
    views: dict[int, int] = {}
    meshes = []
    for name, primitive in primitives.items():
        if (mode := primitive.get("mode", _TRIANGLES)) == _FAN:
            raise source.error("has triangle fans, which cannot be read; export it with triangles")
        attributes = {
            key: accessors.setdefault(number, len(accessors))
            for key, number in primitive["attributes"].items()
            if key in _ATTRIBUTES
        }
        plain = {"mode": mode, "material": 0, "attributes": attributes}
        if "indices" in primitive:
            plain["indices"] = accessors.setdefault(primitive["indices"], len(accessors))
        meshes.append({"name": name, "primitives": [plain]})
    kept = [tree["accessors"][number] for number in accessors]
    if any("sparse" in accessor or "bufferView" not in accessor for accessor in kept):
        raise source.error("has sparse or compressed data; export it without")
    kept = [a | {"bufferView": views.setdefault(a["bufferView"], len(views))} for a in kept]
    kept_views = [tree["bufferViews"][number] for number in views]
    # Each is copied, and any number of them may cover the same bytes.
    values = sum(abs(accessor["count"]) for accessor in kept)
    if (
        values > 12 * MAX_TRIANGLES
        or sum(abs(v["byteLength"]) for v in kept_views) > MAX_MESH_BYTES
    ):
        raise source.error(f"has more data than {MAX_TRIANGLES:,} triangles need; simplify it")
    return {
        "buffers": [{"uri": str(index)} for index in range(len(tree["buffers"]))],
        "bufferViews": kept_views,
        "accessors": kept,
        "materials": [{}],  # without one, it drops the texture coordinates
        "meshes": meshes,
    }


def _surface(source: Source, tree: Any, buffers: Any, primitive: Any, mesh: Any) -> Surface:
    material = tree["materials"][primitive["material"]] if "material" in primitive else {}
    base = material.get("pbrMetallicRoughness", {})
    older = material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness", {})
    texture = base.get("baseColorTexture") or older.get("diffuseTexture")
    uv, colours = mesh["visual"].uv, mesh["visual"].vertex_attributes.get("color")
    if colours is not None and colours.dtype == np.uint16:
        colours = colours >> 8
    if uv is not None and texture:
        uv = _transformed(uv, texture.get("extensions", {}).get("KHR_texture_transform"))
    return Surface(
        vertices=mesh["vertices"],
        faces=mesh["faces"],
        colour=as_colour(base.get("baseColorFactor") or older.get("diffuseFactor")),
        vertex_colours=None if colours is None else np.asarray(colours),
        uv=None if uv is None else np.asarray(uv),
        image=_image(source, tree, buffers, tree["textures"][texture["index"]])
        if texture
        else None,
    )


def _transformed(uv: Any, transform: dict[str, Any] | None) -> Any:
    """The transform is written for glTF's own v, which runs down the image."""
    if not transform:
        return uv
    cos, sin = np.cos(transform.get("rotation", 0.0)), np.sin(transform.get("rotation", 0.0))
    scaled = (uv * (1, -1) + (0, 1)) * transform.get("scale", 1.0)
    moved = scaled @ np.array([[cos, -sin], [sin, cos]]) + transform.get("offset", 0.0)
    return moved * (1, -1) + (0, 1)


def _image(source: Source, tree: Any, buffers: Any, texture: Any) -> Pixels | None:
    choices = (texture, *texture.get("extensions", {}).values())
    index = next((choice["source"] for choice in choices if "source" in choice), None)
    if index is None:
        return None
    image = tree["images"][index]
    if "uri" in image:
        content = _inline(image["uri"])
        return source.image(image["uri"] if content is None else f"image {index}", content)
    view = tree["bufferViews"][image["bufferView"]]
    start = view.get("byteOffset", 0)
    return source.image(
        f"image {index}", buffers[str(view["buffer"])][start : start + view["byteLength"]]
    )
