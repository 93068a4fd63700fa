"""Opens an SDF or a URDF, and all that it includes, as a tree of scopes."""

import re
from pathlib import Path

from quadsim_ros.formats.limits import MAX_INCLUDE_DEPTH, MAX_SDF_PARTS
from quadsim_ros.formats.notices import notify
from quadsim_ros.specs.sdf.elements import Element, read_xml
from quadsim_ros.specs.sdf.frames import Scope
from quadsim_ros.specs.sdf.lookup import find_model, version_of
from quadsim_ros.specs.sdf.scene import Reference
from quadsim_ros.specs.sdf.urdf import model_from_urdf

_LATEST = (1, 12)
_SHORT_POSE = re.compile(r"[-+.\deE]+(\s+[-+.\deE]+){2,4}")
_TOP_TAGS = ("world", "model", "include", "actor", "light")


class Includer:
    """Reads each file once, however often it is included, and holds the whole to the limits."""

    def __init__(self) -> None:
        self._files: dict[Path, tuple[Element, tuple[int, ...]]] = {}
        self._found: dict[tuple[str, Path], Path | None] = {}
        self._parts = 0

    def open(self, path: Path) -> tuple[Element, tuple[int, ...]]:
        """A file's first <world>, or else its <model> or the like, and its version of SDF."""
        if path not in self._files:
            root = read_xml(path)
            version = version_of(root.get("version")) or _LATEST
            if root.tag == "robot":
                self._files[path] = model_from_urdf(root), _LATEST
            elif root.tag not in ("sdf", "gazebo"):
                raise root.error("expected <sdf>, or a URDF's <robot>")
            elif top := root.find(*_TOP_TAGS):
                top = root if top.tag == "include" else top  # which then stands for a model
                self._files[path] = top, version
                if version < (1, 7):
                    _complete_poses(top)
            else:
                raise root.error("holds no <model> and no <world>")
        return self._files[path]

    def expand(self, scope: Scope, around: tuple[Element, ...] = ()) -> Scope:
        """Fill in the models within a scope, and return it. `around` are those that hold it."""
        element, blamed = scope.element, scope.include or scope.element
        if element in around:
            files = dict.fromkeys(outer.file for outer in around[around.index(element) :])
            loop = " -> ".join("/".join(file.parts[-2:]) for file in (*files, element.file))
            raise blamed.error(f"these files include each other: {loop}")
        if len(around) > MAX_INCLUDE_DEPTH:
            raise blamed.error(f"models are nested or included more than {MAX_INCLUDE_DEPTH} deep")
        self._parts += 1 + len(element.children) + len(element.find_all("link/*"))
        if self._parts > MAX_SDF_PARTS:
            problem = f"with all that is included, more than the limit of {MAX_SDF_PARTS:,} parts"
            raise (around[0] if around else element).error(problem)
        for child in element.children:
            if child.tag == "model":
                scope.nested.append(self.expand(Scope(child, scope.version), (*around, element)))
            elif child.tag == "include":
                self._include(child, scope, (*around, element))
        return scope

    def _include(self, include: Element, scope: Scope, around: tuple[Element, ...]) -> None:
        uri = include.string("uri")
        if not uri:
            raise include.error("has no <uri>")
        if (key := (uri, include.file)) not in self._found:
            self._found[key] = find_model(*key)
        if (path := self._found[key]) is None:
            scope.missing.append(Reference(uri, include))
            return
        if changes := include.find("experimental:params"):
            scope.notices.append(str(changes.error("its changes to the model are not applied")))
        top, version = self.open(path)
        if top.tag == "actor":
            scope.notices.append(str(include.error(f'the actor "{top.name[:60]}" is left out')))
        elif top.tag != "light":
            scope.nested.append(self.expand(Scope(top, version, include), around))


def _complete_poses(element: Element) -> None:
    """Gazebo Classic read the angles that a <pose> lacks as 0. Later versions refuse it."""
    for child in element.children:
        if child.tag == "pose" and _SHORT_POSE.fullmatch(child.text):
            count = len(child.text.split())
            notify(str(child.error(f"has {count} of its 6 numbers, so the rest are taken as 0")))
            child.text += " 0" * (6 - count)
        _complete_poses(child)
