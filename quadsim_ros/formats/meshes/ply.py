"""PLY, binary or text, with the colours of its vertices or faces, or with one texture."""

import io
import re

import numpy as np

from quadsim_ros.formats.meshes.source import Instance, Source, Surface


def read_ply(source: Source) -> list[Instance]:
    """Its one surface, which has no name."""
    library = source.library("trimesh.exchange.ply")
    if not source.wants(""):
        return []
    with source.path.open("rb") as file:
        header, found, _ = file.read(2**16).partition(b"end_header")
    if not found:
        raise source.error('is cut short, or no PLY file: it has no "end_header"')
    if b"\n" not in header:
        raise source.error("its lines end in CR alone; save it with LF or CRLF")
    counts = {name: int(n) for name, n in re.findall(rb"\nelement\s+(\w+)\s+(\d{1,18})", header)}
    if counts.get(b"tristrips"):
        raise source.error("has triangle strips, which cannot be read; export it with faces")
    if counts.get(b"vertex") and not counts.get(b"face"):
        raise source.error("is a point cloud, with no faces; make a surface of it, as in MeshLab")
    source.check_triangles(counts.get(b"face", 0))
    data = source.read()
    is_text = bool(re.search(rb"format\s+ascii", header))
    if is_text and data.count(b"\n") < header.count(b"\n") + sum(counts.values()):
        raise source.error("is cut short: it has fewer lines than its header counts")
    data = _as_binary(header, data) if is_text else data
    texture = re.search(rb"(?i)comment\s+TextureFile\s+([^\r\n]+)", header)
    image = source.image(texture[1].decode(errors="replace").strip()) if texture else None
    try:
        read = library.load_ply(io.BytesIO(data), skip_materials=True, fix_texture=bool(texture))
    except ValueError as error:
        if "unexpected length" not in str(error):
            raise
        mixed = "or mixes triangles with other polygons, which only a text PLY may"
        raise source.error(f"is not as long as its header says: it is cut short, {mixed}") from None
    if read.get("faces") is None:
        return []
    vertices, faces = read["vertices"], np.asarray(read["faces"])
    if faces.shape[1:] != (3,):
        faces = source.library("trimesh.geometry").triangulate_quads(faces)
    if image is not None and (uv := getattr(read.get("visual"), "uv", None)) is not None:
        return [Instance(Surface(vertices=vertices, faces=faces, uv=np.asarray(uv), image=image))]
    colours, of_faces = read.get("vertex_colors"), read.get("face_colors")
    if colours is None and of_faces is not None and len(of_faces) == len(faces):
        vertices, colours = vertices[faces.ravel()], np.repeat(of_faces, 3, axis=0)
        faces = np.arange(faces.size).reshape(-1, 3)
    return [Instance(Surface(vertices=vertices, faces=faces, vertex_colours=colours))]


def _as_binary(header: bytes, data: bytes) -> bytes:
    """The same file in binary, unless its rows differ in length.

    trimesh makes an array of each line of text, which takes 700 MB for a million triangles.
    """
    ends = np.flatnonzero(np.frombuffer(data + b"\n", np.uint8) == ord("\n"))[header.count(b"\n") :]
    lines, blocks = [b"ply", b"format binary_little_endian 1.0"], []
    for element in header.split(b"\nelement")[1:]:
        name, count = element.split()[:2]
        if not (rows := int(count)):
            continue
        values, ends = np.fromstring(data[ends[0] : ends[rows]], sep=" "), ends[rows:]
        if values.size % rows:
            return data
        table = values.reshape(rows, -1)
        lines.append(b"element %s %d" % (name, rows))
        kinds: list[str] = []
        for is_list, kind, key in re.findall(
            rb"\nproperty\s+(list\s+\w+\s+)?(\w+)\s+(\S+)", element
        ):
            is_real, length = kind.startswith((b"float", b"double")), 1
            if is_list:
                length = int(table[0, len(kinds)])
                if length > table.shape[1] or (table[:, len(kinds)] != length).any():
                    return data
                kinds.append("<i4")
            kinds += ["<f8" if is_real else "<i4"] * length
            prefix = b"list int " if is_list else b""
            lines.append(b"property %s%s %s" % (prefix, b"double" if is_real else b"int", key))
        if len(kinds) != table.shape[1]:
            return data
        blocks.append(np.rec.fromarrays(list(table.T), formats=kinds).tobytes())
    return b"\n".join([*lines, b"end_header", b"".join(blocks)])
