"""Moves links and scales shapes as the <state> says, in a world that Gazebo Classic saved."""

from dataclasses import replace

import numpy as np

from quadsim_ros.specs.sdf.elements import Element
from quadsim_ros.specs.sdf.poses import as_vector, inverse, read_pose
from quadsim_ros.specs.sdf.scene import Geometry, Model


def apply_state(parent: Model, state: Element) -> None:
    """Change the models in `parent`, which the reader has already put at their saved poses.

    The editor saves a resized model with its first sizes, and its scale only here.
    """
    saved_models = {saved.name.rpartition("::")[2]: saved for saved in state.find_all("model")}
    for model in parent.models:
        if (saved := saved_models.get(model.name)) is None:
            continue
        scale = saved.numbers("scale", (1.0, 1.0, 1.0))
        poses = {
            link.name.rpartition("::")[2]: link.find("pose") for link in saved.find_all("link")
        }
        for link in model.links:
            pose = poses.get(link.name)
            move = (read_pose(pose) if pose else link.pose) @ inverse(link.pose)
            for shapes in (link.collisions, link.visuals):
                shapes[:] = [
                    replace(shape, pose=move @ shape.pose, geometry=_scaled(shape.geometry, scale))
                    for shape in shapes
                ]
        apply_state(model, saved)


def _scaled(geometry: Geometry, scale: tuple[float, ...]) -> Geometry:
    if geometry.kind == "mesh":
        return replace(geometry, scale=as_vector(np.multiply(geometry.scale, scale)))
    if geometry.kind == "sphere":
        scale = (max(scale),) * 3
    elif geometry.kind == "cylinder":
        scale = (max(scale[:2]), max(scale[:2]), scale[2])
    return replace(geometry, size=as_vector(np.multiply(geometry.size, scale)))
