"""SDF's pose graph: the named frames of one model or world, and where each lies in it."""

from dataclasses import dataclass, field
from itertools import pairwise

from quadsim_ros.errors import suggest
from quadsim_ros.specs.sdf.elements import Element, is_true
from quadsim_ros.specs.sdf.poses import IDENTITY, Pose, inverse, read_pose
from quadsim_ros.specs.sdf.scene import Reference

_OWN_FRAME = ("", "__model__", "world")


@dataclass(eq=False)
class Scope:
    """One use of a <model> or a <world>, with the models in it."""

    element: Element
    version: tuple[int, ...]  # of its file's SDF
    include: Element | None = None  # the <include> that brought it
    nested: list["Scope"] = field(default_factory=list)
    missing: list[Reference] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    _names: dict[str, "Element | Scope"] = field(default_factory=dict)
    _poses: dict["Element | Scope", Pose] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """The name by which its parent knows it."""
        return (self.include.string("name") if self.include else "") or self.element.name

    @property
    def is_merged(self) -> bool:
        """Whether its parts count as its parent's."""
        return bool(self.include and is_true(self.include.get("merge")))

    def place(self, element: Element, default_frame: Pose) -> Pose:
        """The pose in this scope of an element that is no frame itself, such as a <visual>."""
        pose = element.find("pose")
        frame = self._relative_to(pose)
        if pose and not self.has(frame):
            problem = f'no frame is named "{frame[:60]}", so it is taken relative to its link'
            self.notices.append(str(pose.error(problem)))
            frame = ""
        return (self.pose_of(frame, element) if frame else default_frame) @ read_pose(pose)

    def pose_of(self, name: str, asker: Element) -> Pose:
        """The pose in this scope of the frame with this name, which may be as "arm::tip"."""
        part, inner = self._start_of(name, asker)
        return IDENTITY if part is None else self.pose_of_part(part) @ inner

    def pose_of_part(self, part: "Element | Scope") -> Pose:
        """The pose in this scope of one of its own links, joints, frames or models."""
        chain: dict[Element | Scope, Pose] = {}  # a loop, since a chain of frames may be long
        current: Element | Scope | None = part
        while current is not None and current not in self._poses:
            offset, frame, asker = self._placement(current)
            if current in chain:
                raise asker.error(f'its pose depends on itself, through "{frame[:60]}"')
            parent, inner = self._start_of(frame, asker)
            chain[current], current = inner @ offset, parent
        pose = IDENTITY if current is None else self._poses[current]
        for step, offset in reversed(chain.items()):
            pose = self._poses[step] = pose @ offset
        return pose

    def own_placement(self) -> tuple[Pose, Element | None]:
        """Its pose in the frame that its <pose> is relative to, and that <pose>."""
        given = self.include.find("pose") if self.include else None
        frame = self.include.string("placement_frame") if self.include else ""
        frame = frame or self.element.get("placement_frame")
        pose = given or self.element.find("pose")
        return read_pose(pose) @ inverse(self.pose_of(frame, self.include or self.element)), pose

    def has(self, name: str) -> bool:
        """Whether a frame has this name."""
        return name in _OWN_FRAME or self._route(name) is not None

    def link_of(self, name: str) -> "tuple[Scope, Element] | None":
        """The <link> that a frame is attached to, with its scope."""
        scope, seen = self, set()
        while True:
            route = scope._route(name) if name not in _OWN_FRAME else [scope]
            if not route or name == "world" or route[-1] in seen:
                return None
            part = route[-1]
            seen.add(part)
            if isinstance(part, Scope):
                first = part.element.find("link") or next(iter(part.nested), part)
                scope, name = part, part.element.get("canonical_link", first.name)
                continue
            scope = next((step for step in reversed(route) if isinstance(step, Scope)), scope)
            if part.tag == "link":
                return scope, part
            name = part.string("child") if part.tag == "joint" else part.get("attached_to")

    def _placement(self, part: "Element | Scope") -> tuple[Pose, str, Element]:
        """A part's pose, the frame that it is given in, and the element to blame for that."""
        if isinstance(part, Scope):
            offset, pose = part.own_placement()
            return offset, self._relative_to(pose), pose or part.element
        pose = part.find("pose")
        default = part.string("child") if part.tag == "joint" else part.get("attached_to")
        return read_pose(pose), self._relative_to(pose) or default, pose or part

    def _relative_to(self, pose: Element | None) -> str:
        if pose is None:
            return ""
        # Before 1.7 the attribute was `frame`, which Gazebo Classic never checked.
        return pose.get("relative_to") or (pose.get("frame") if self.has(pose.get("frame")) else "")

    def _start_of(self, name: str, asker: Element) -> "tuple[Element | Scope | None, Pose]":
        """The part of this scope that holds a frame, and the frame's pose in that part."""
        if name in _OWN_FRAME:
            return None, IDENTITY
        route = self._route(name)
        if route is None:
            advice = self.missing[0].problem if self.missing else suggest(name, self._parts())
            raise asker.error(f'no frame is named "{name[:60]}"; {advice[:600]}')
        pose = IDENTITY
        for scope, part in pairwise(route):
            assert isinstance(scope, Scope)
            pose = pose @ scope.pose_of_part(part)
        return route[0], pose

    def _route(self, name: str) -> "list[Element | Scope] | None":
        """The models that lead to a frame, and then the frame."""
        parts = self._parts()
        if name in parts:
            part = parts[name]
            inner = part._route(name) if isinstance(part, Scope) and part.is_merged else None
            return [part, *(inner or [])]
        head, _, rest = name.partition("::")
        route = self._route(head) if rest else None
        if not route or not isinstance(route[-1], Scope):
            return None
        inner = [] if rest == "__model__" else route[-1]._route(rest)
        return None if inner is None else route + inner

    def _parts(self) -> dict[str, "Element | Scope"]:
        """By name. A name from a merged model gives that model, and a link hides a joint."""
        if not self._names:
            for tag in ("joint", "frame"):
                self._names |= {part.name: part for part in self.element.find_all(tag)}
            for scope in self.nested:
                self._names |= dict.fromkeys(scope._parts() if scope.is_merged else (), scope)
                self._names.setdefault(scope.name, scope)
            self._names |= {link.name: link for link in self.element.find_all("link")}
        return self._names
