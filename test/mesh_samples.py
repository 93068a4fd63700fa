"""Small mesh files, written without the libraries that read them."""

import base64
import io
import json
import struct

import numpy as np
from PIL import Image

# A tetrahedron from (0, 0, 0) to (1, 2, 3).
CORNERS = np.array([[0, 0, 0], [1, 0, 0], [0, 2, 0], [0, 0, 3]], "<f4")
FACES = np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]], "<u4")
UV = np.array([[0, 0], [1, 0], [0, 1], [1, 1]], "<f4")
PIXELS = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [9, 9, 9]]], np.uint8)


def words(values):
    return " ".join(f"{value:g}" for value in np.ravel(values))


def png(pixels=PIXELS):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def binary_stl(corners=CORNERS):
    records = (bytes(12) + corners[face].tobytes() + bytes(2) for face in FACES)
    return b"solid, as many binary files begin".ljust(80) + struct.pack("<I", 4) + b"".join(records)


def text_stl():
    loops = ("".join(f"vertex {words(corner)}\n" for corner in CORNERS[face]) for face in FACES)
    facets = (f"facet normal 0 0 0\nouter loop\n{loop}endloop\nendfacet\n" for loop in loops)
    return f"solid a\n{''.join(facets)}endsolid a\n".encode()


def obj():
    lines = [f"v {words(corner)}" for corner in CORNERS] + [f"f {words(f + 1)}" for f in FACES]
    return "\n".join(lines).encode()


def ply(encoding="ascii", faces=4):
    header = (
        f"ply\nformat {encoding} 1.0\nelement vertex 4\nproperty float x\nproperty float y\n"
        f"property float z\nelement face {faces}\nproperty list uchar uint vertex_indices\n"
        "end_header\n"
    )
    if encoding == "ascii":
        rows = [*map(words, CORNERS), *(f"3 {words(face)}" for face in FACES[:faces])]
        return (header + "\n".join(rows) + "\n").encode()
    return header.encode() + CORNERS.tobytes() + b"".join(b"\3" + f.tobytes() for f in FACES)


def gltf_tree(**changes):
    data = CORNERS.tobytes() + FACES.tobytes() + UV.tobytes()
    kinds = ((0, 4, 5126, "VEC3"), (48, 12, 5125, "SCALAR"), (96, 4, 5126, "VEC2"))
    keys = ("byteOffset", "count", "componentType", "type")
    primitive = {"attributes": {"POSITION": 0, "TEXCOORD_0": 2}, "indices": 1, "material": 0}
    return {
        "asset": {"version": "2.0"},
        "buffers": [{"byteLength": 128, "uri": f"data:;base64,{base64.b64encode(data).decode()}"}],
        "bufferViews": [{"buffer": 0, "byteLength": 128}],
        "accessors": [dict(zip(keys, kind, strict=True), bufferView=0) for kind in kinds],
        "materials": [{}],
        "meshes": [{"primitives": [primitive]}],
        "nodes": [{"mesh": 0}],
        "scenes": [{"nodes": [0]}],
    } | changes


def gltf(**changes):
    return json.dumps(gltf_tree(**changes)).encode()


def glb(**changes):
    data = CORNERS.tobytes() + FACES.tobytes() + UV.tobytes()
    text = gltf(buffers=[{"byteLength": 128}], **changes)
    text += b" " * (-len(text) % 4)
    chunks = (
        struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", 128, b"BIN") + data
    )
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


USE = (
    '<instance_geometry url="#shape"><bind_material><technique_common>'
    '<instance_material symbol="skin" target="#paint"/>'
    "</technique_common></bind_material></instance_geometry>"
)


def collada(nodes=f"<node>{USE}</node>", libraries="", asset=""):
    def source(name, values, axes):
        parameters = "".join(f'<param name="{axis}" type="float"/>' for axis in axes)
        return (
            f'<source id="{name}"><float_array>{words(values)}</float_array>'
            f"<technique_common><accessor>{parameters}</accessor></technique_common></source>"
        )

    return f"""<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset>{asset}</asset>{libraries}
<library_geometries><geometry id="shape"><mesh>
{source("places", CORNERS, "XYZ")}{source("uv", UV, "ST")}
<vertices id="corners"><input semantic="POSITION" source="#places"/></vertices>
<triangles count="4" material="skin"><input semantic="VERTEX" source="#corners" offset="0"/>
<input semantic="TEXCOORD" source="#uv" offset="0"/><p>{words(FACES)}</p></triangles>
</mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="scene">{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#scene"/></scene></COLLADA>""".encode()


def collada_material(diffuse, image=""):
    return f"""<library_images><image id="picture"><init_from>{image}</init_from></image>
</library_images><library_effects><effect id="effect"><profile_COMMON>
<newparam sid="surface"><surface><init_from>picture</init_from></surface></newparam>
<newparam sid="sampler"><sampler2D><source>surface</source></sampler2D></newparam>
<technique><phong><diffuse>{diffuse}</diffuse></phong></technique></profile_COMMON></effect>
</library_effects><library_materials><material id="paint"><instance_effect url="#effect"/>
</material></library_materials>"""


FILES = {
    "binary.stl": binary_stl(),
    "text.stl": text_stl(),
    "a.obj": obj(),
    "text.ply": ply(),
    "binary.ply": ply("binary_little_endian"),
    "a.gltf": gltf(),
    "a.glb": glb(),
    "a.dae": collada(),
}
