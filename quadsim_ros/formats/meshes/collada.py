"""Collada, as Gazebo reads it: in its `unit`, and with no turn for its `up_axis`.

The geometry is read by pycollada, as in trimesh. The scene is walked here, since both of those
leave out, without a word, any geometry whose material is broken, and exporters write many such.
"""

import io
import math
import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError, XMLParser

import numpy as np
from numpy.typing import NDArray
from transforms3d.axangles import axangle2mat

from quadsim_ros.formats.limits import MAX_MESH_DEPTH
from quadsim_ros.formats.meshes.source import Instance, Source, Surface, as_colour


def read_collada(source: Source) -> list[Instance]:
    """A surface for each primitive at each node. Its parts are named by their nodes."""
    source.library("collada", "pycollada")
    document = _Document(source, _parsed(source))
    scene = document.target(document.root.find("scene/instance_visual_scene"))
    scene = document.root.find("library_visual_scenes/visual_scene") if scene is None else scene
    if scene is None:
        raise source.error("has no visual scene, so no triangles")
    unit = document.root.find("asset/unit")
    metres = 1.0 if unit is None else float(unit.get("meter", "1").replace(",", "."))
    source.check_nodes(document.size(scene))
    instances, triangles = [], 0
    for use, matrix in document.uses(scene, np.diag([metres] * 3 + [1.0]), ""):
        for surface in document.surfaces(use):
            instances.append(Instance(surface, matrix))
            source.check_triangles(triangles := triangles + len(surface.faces))
        source.check_nodes(len(instances))
    return instances


def _parsed(source: Source) -> Element:
    """The document, with its tags out of their namespace."""
    data = source.read()
    if data[:2] in (b"\xff\xfe", b"\xfe\xff"):
        data = data.decode("utf-16", "replace").encode()
    # As UTF-8 whatever it declares, so that this search sees what the parser does.
    if b"<!ENTITY" in data or b"\0" in data[:4]:
        raise source.error("declares XML entities, which are refused; export it again")
    parser = XMLParser(encoding="utf-8")
    file = io.TextIOWrapper(io.BytesIO(data.lstrip()), "utf-8-sig", "replace")
    try:
        while text := file.read(2**22):
            parser.feed(text)
        root: Element = parser.close()
    except ParseError as error:
        raise source.error(
            f"is cut short, or no Collada file: its XML is wrong ({error})"
        ) from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


class _Document:
    def __init__(self, source: Source, root: Element) -> None:
        self.source, self.root = source, root
        # Some exporters give a node, its geometry and its material one id.
        self._by_id = {(e.tag, e.get("id")): e for e in root.iter() if "id" in e.attrib}
        self._sizes: dict[Element, int] = {}
        self._shapes: dict[Element, list[tuple[str, dict[str, Any]]]] = {}
        self._surfaces: dict[Element, list[Surface]] = {}

    def target(self, instance: Element | None, attribute: str = "url") -> Element | None:
        """The X that an <instance_X> refers to."""
        if instance is None:
            return None
        kind = instance.tag.removeprefix("instance_")
        return self._by_id.get((kind, instance.get(attribute, "").removeprefix("#")))

    def _needed(self, instance: Element) -> Element:
        if (found := self.target(instance)) is None:
            url = instance.get("url", "")[:200]
            raise self.source.error(f'<{instance.tag}> refers to "{url}", which is not in the file')
        return found

    def _children(self, node: Element) -> list[Element]:
        return [*node.findall("node"), *map(self._needed, node.findall("instance_node"))]

    def size(self, node: Element, depth: int = 0) -> int:
        """How many nodes it stands for, with its instances written out."""
        if depth > MAX_MESH_DEPTH:
            problem = f"are nested deeper than {MAX_MESH_DEPTH}, or contain themselves"
            raise self.source.error(f"its nodes {problem}")
        if node not in self._sizes:
            below = sum(self.size(child, depth + 1) for child in self._children(node))
            self._sizes[node] = 1 + len(node.findall("instance_geometry")) + below
        return self._sizes[node]

    def uses(
        self, node: Element, above: NDArray[np.float64], name: str
    ) -> Iterator[tuple[Element, NDArray[np.float64]]]:
        """Each instance of a geometry, with its place."""
        matrix, name = above @ _transform(node), node.get("name") or name
        for use in (*node.findall("instance_geometry"), *node.findall("instance_controller")):
            if self.source.wants(name):
                yield use, matrix
        for child in self._children(node):
            yield from self.uses(child, matrix, name)

    def surfaces(self, use: Element) -> list[Surface]:
        """Of an instance, in the materials that it binds. A skin is taken in its bind pose."""
        if use not in self._surfaces:
            geometry, bind = self._needed(use), np.eye(4)
            if (skin := geometry.find("skin")) is not None:
                bind = _numbers(skin.find("bind_shape_matrix"), bind).reshape(4, 4)
                geometry = self._needed(Element("instance_geometry", url=skin.get("source", "")))
            if geometry not in self._shapes:
                self._shapes[geometry] = list(_primitives(self.source, geometry))
            bound = {each.get("symbol"): each for each in use.iter("instance_material")}
            self._surfaces[use] = []
            for symbol, shape in self._shapes[geometry]:
                if skin is not None:
                    shape = shape | {"vertices": shape["vertices"] @ bind[:3, :3].T + bind[:3, 3]}
                material = self.target(bound.get(symbol), "target")
                material = self._by_id.get(("material", symbol)) if material is None else material
                self._surfaces[use].append(Surface(**shape, **self._looks(material)))
        return self._surfaces[use]

    def _looks(self, material: Element | None) -> dict[str, Any]:
        effect = None if material is None else self.target(material.find("instance_effect"))
        if effect is None:
            return {}
        colour = effect.findtext(".//diffuse/color") or effect.findtext(".//constant/*/color", "")
        looks: dict[str, Any] = {"colour": as_colour(colour.split())}
        if (texture := effect.find(".//diffuse/texture")) is not None:
            # It names a sampler, which names a surface, which names an image; or any of those.
            name = texture.get("texture", "")
            parameters = {each.get("sid"): each for each in effect.iter("newparam")}
            for step in ("sampler2D/source", "surface/init_from"):
                if name in parameters:
                    name = parameters[name].findtext(step, name).strip()
            image = self._by_id.get(("image", name))
            if image is None and name in parameters:
                image = self.target(parameters[name].find("sampler2D/instance_image"))
            if image is not None and (file := image.find("init_from")) is not None:
                looks["image"] = self.source.image("".join(file.itertext()).strip())
        return looks


def _numbers(element: Element | None, default: Any = ()) -> NDArray[np.float64]:
    return np.array(default if element is None else (element.text or "").split(), float)


def _transform(node: Element) -> NDArray[np.float64]:
    matrix = np.eye(4)
    for element in node:
        step = np.eye(4)
        if element.tag == "matrix":
            step = _numbers(element).reshape(4, 4)
        elif element.tag == "translate":
            step[:3, 3] = _numbers(element)
        elif element.tag == "scale":
            step[:3, :3] = np.diag(_numbers(element))
        elif element.tag == "rotate" and (values := _numbers(element))[:3].any():
            step[:3, :3] = axangle2mat(values[:3], math.radians(values[3]))
        matrix = matrix @ step
    return matrix


def _primitives(source: Source, geometry: Element) -> Iterator[tuple[str, dict[str, Any]]]:
    """The material's symbol and the arrays of a Surface, for each that has triangles."""
    import collada

    mesh = geometry.find("mesh")
    if mesh is None:
        return
    listed = [*mesh.findall("triangles"), *mesh.findall("polylist"), *mesh.findall("polygons")]
    source.check_triangles(sum(int(each.get("count", 0)) for each in listed))
    _keep_what_is_read(source, mesh)
    owner = collada.Collada()
    owner.tag = str
    for primitive in collada.geometry.Geometry.load(owner, {}, geometry).primitives:
        triangles = primitive.triangleset() if hasattr(primitive, "triangleset") else primitive
        if triangles.vertex is None or not len(triangles):
            continue
        # What a corner has besides its place: the column of its index, and the values.
        extras = {
            key: (inputs[0][0], inputs[0][4].data)
            for key, semantic in (("uv", "TEXCOORD"), ("vertex_colours", "COLOR"))
            if (inputs := triangles.sources.get(semantic))
        }
        corners, faces = (
            triangles.index.reshape(-1, triangles.index.shape[-1]),
            triangles.vertex_index,
        )
        shape = {"vertices": triangles.vertex, "faces": faces}
        if extras:
            shape = {key: values[corners[:, column]] for key, (column, values) in extras.items()}
            shape["vertices"] = triangles.vertex[faces.ravel()]
            shape["faces"] = np.arange(len(corners), dtype=np.int32).reshape(-1, 3)
        yield primitive.material, shape


def _keep_what_is_read(source: Source, mesh: Element) -> None:
    """Take out lines and empty lists, which pycollada may refuse. It would read NaN as 0."""
    for child in list(mesh):
        for holed in child.findall("ph"):
            child.remove(holed)
            child.extend(holed.findall("p"))
            source.notices.append(f"{source.path}: holes in polygons are filled; export triangles")
        has_indices = any((each.text or "").strip() for each in child.findall("p"))
        if child.tag.startswith("line") or not (has_indices or child.tag in ("source", "vertices")):
            mesh.remove(child)
    places = {each.get("source") for each in mesh.findall("vertices/input[@semantic='POSITION']")}
    for each in mesh.findall("source"):
        text = each.findtext("float_array", "")
        if f"#{each.get('id')}" in places and re.search("[nN]", text):
            raise source.error("has a vertex that is NaN or infinite")
