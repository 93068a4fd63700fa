"""Reads an SDF or a URDF into the tree of `scene.py`."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from quadsim_ros.specs.sdf.elements import Element
from quadsim_ros.specs.sdf.frames import Scope
from quadsim_ros.specs.sdf.includes import Includer
from quadsim_ros.specs.sdf.poses import Pose, read_pose
from quadsim_ros.specs.sdf.scene import Joint, Link, Material, Model, Sensor, Shape
from quadsim_ros.specs.sdf.shapes import read_geometry, read_material


def read_scene(path: Path) -> Model:
    """A file's <world>, or else its <model> or <robot>. It opens no mesh.

    Use `lookup.find_description` to get the path from what a user typed. Raises InputError.
    """
    includer = Includer()
    scope = includer.expand(Scope(*includer.open(path)))
    return _Resolver(scope.element).model(scope, scope.own_placement()[0], static=False)


class _Resolver:
    def __init__(self, top: Element) -> None:
        self._links: dict[tuple[Scope, Element], Link] = {}
        # A world that Gazebo Classic saved says in its <state> where the models were moved to.
        self._saved = {model.name: model.find("pose") for model in top.find_all("state/model")}

    def model(self, scope: Scope, pose: Pose, static: bool) -> Model:
        element, include = scope.element, scope.include
        own = element.flag("static")
        static = static or (include.flag("static", own) if include else own)
        model = Model(scope.name, element, pose, static, missing=list(scope.missing))
        model.plugins = element.find_all("plugin") + (include.find_all("plugin") if include else [])
        model.links = [self._link(scope, link, pose) for link in element.find_all("link")]
        model.notices += scope.notices
        for nested in scope.nested:
            saved = self._saved.get(nested.name) if model.is_world else None
            placed = read_pose(saved) if saved else pose @ scope.pose_of_part(nested)
            inner = self.model(nested, placed, static)
            if nested.is_merged:
                _merge(model, inner)
            else:
                model.models.append(inner)
        # A joint to a model that was not found is left out with it.
        joints = [joint for joint in element.find_all("joint") if scope.has(joint.string("child"))]
        model.joints += [self._joint(scope, joint, pose) for joint in joints]
        return model

    def _link(self, scope: Scope, element: Element, model_pose: Pose) -> Link:
        frame = scope.pose_of_part(element)

        def place(part: Element) -> Pose:
            return model_pose @ scope.place(part, frame)

        collisions = [
            Shape(e.name, e, place(e), read_geometry(e), Material())
            for e in element.find_all("collision")
        ]
        visuals = [
            Shape(e.name, e, place(e), read_geometry(e), read_material(e))
            for e in element.find_all("visual")
        ]
        sensors = [Sensor(e.name, e, place(e), e.get("type")) for e in element.find_all("sensor")]
        link = Link(element.name, element, model_pose @ frame, collisions, visuals, sensors)
        self._links[scope, element] = link
        return link

    def _joint(self, scope: Scope, element: Element, model_pose: Pose) -> Joint:
        frame = scope.pose_of_part(element)
        ends = (scope.link_of(element.string(end, "world")) for end in ("parent", "child"))
        parent, child = (self._links[end] if end else None for end in ends)
        axis = model_pose[:3, :3] @ _axis(scope, element, frame)
        kind = element.get("type")
        return Joint(element.name, element, model_pose @ frame, kind, parent, child, axis)


def _axis(scope: Scope, joint: Element, frame: Pose) -> NDArray[np.float64]:
    """In the frame of the joint's model, where SDF before 1.5 gives it."""
    xyz = joint.find("axis/xyz") or joint
    if xyz.get("expressed_in") or joint.flag("axis/use_parent_model_frame", scope.version < (1, 5)):
        frame = scope.pose_of(xyz.get("expressed_in"), xyz)
    axis = np.array(joint.numbers("axis/xyz", (0.0, 0.0, 1.0)))
    return np.asarray(frame[:3, :3] @ axis / (np.linalg.norm(axis) or 1.0), dtype=np.float64)


def _merge(model: Model, inner: Model) -> None:
    model.links += inner.links
    model.joints += inner.joints
    model.models += inner.models
    model.plugins += inner.plugins
    model.missing += inner.missing
    model.notices += inner.notices
