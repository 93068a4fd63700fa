"""Puts many copies of one shape or mesh into the 3D view, with its looks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import trimesh
import viser
from numpy.typing import ArrayLike
from PIL import Image
from trimesh.visual import TextureVisuals
from trimesh.visual.material import PBRMaterial

from quadsim_ros.deck import meshes, palette
from quadsim_ros.formats.mesh import MeshPart
from quadsim_ros.kernel import Floats
from quadsim_ros.stack.drawing.colour_groups import colour_groups, joined
from quadsim_ros.stack.drawing.pieces import Piece

_LARGEST_IMAGE = 2048, 2048  # pixels; a building may have dozens


def wxyz(orientation: ArrayLike) -> Floats:
    """Quaternions of x, y, z, w in viser's order, with w first."""
    return np.roll(np.asarray(orientation, dtype=float), 1, axis=-1)


def add_batches(
    scene: viser.SceneApi, path: str, pieces: Sequence[Piece], positions: Floats, paints: ArrayLike
) -> list[Any]:
    """Returns the handles. The pieces have one form, and all have a `colour` or none has.

    `paints` go to 255, a row for each piece, and are for what has no colour at all.
    """
    form, has_colour = pieces[0].form, pieces[0].colour is not None
    if has_colour:
        paints = 255 * np.array([each.colour for each in pieces])
    placed = wxyz([each.orientation for each in pieces]), positions
    options: Any = {"batched_scales": np.array([each.scale for each in pieces]), "lod": "off"}

    def add_plain(name: str, part: Any, colour: Any, **style: Any) -> Any:
        style["batched_colors"] = palette.linear(paints if colour is None else colour)
        return scene.add_batched_meshes_simple(
            name, part.vertices, part.faces, *placed, **options, **style
        )

    if isinstance(form, str):
        return [add_plain(path, meshes.unit_solid(form), None, flat_shading=form != "sphere")]
    patterned = [] if has_colour else [part for part in form.parts if _is_patterned(part)]
    plain = (part for part in form.parts if not _is_patterned(part))
    handles = []
    for number, part in enumerate([joined(form.parts)] if has_colour else colour_groups(plain)):
        colour = part.colour and 255 * np.array(part.colour)
        style = {"flat_shading": True, "side": "double"}
        handles.append(add_plain(f"{path}_plain{number}", part, colour, **style))
    for number, part in enumerate(patterned):
        glb = _glb(part)
        handles.append(scene.add_batched_glb(f"{path}_pattern{number}", glb, *placed, **options))
    return handles


def _is_patterned(part: MeshPart) -> bool:
    return part.image is not None or part.vertex_colours is not None


def _glb(part: MeshPart) -> bytes:
    """It has no normals, so that each triangle is shaded flat."""
    image = None if part.image is None else Image.fromarray(part.image)
    if image:
        image.thumbnail(_LARGEST_IMAGE)
    material = PBRMaterial(
        baseColorTexture=image, metallicFactor=0.0, roughnessFactor=1.0, doubleSided=True
    )
    visual = TextureVisuals(uv=part.uv if image else None, material=material)
    if not image:
        assert part.vertex_colours is not None
        opaque = np.full(len(part.vertices), 255, np.uint8)
        colours = np.column_stack([palette.linear(part.vertex_colours), opaque])
        visual.vertex_attributes["color"] = colours
    mesh = trimesh.Trimesh(part.vertices, part.faces, visual=visual, process=False)
    return bytes(trimesh.exchange.gltf.export_glb(trimesh.Scene(mesh), include_normals=False))
