"""The obstacles that the models of a Gazebo world stand for."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from quadsim_ros.errors import InputError
from quadsim_ros.formats.document import Entry, wrap
from quadsim_ros.formats.limits import MAX_OBSTACLES
from quadsim_ros.formats.mesh_file import load_mesh
from quadsim_ros.formats.meshes.heightmap import HEIGHTMAP
from quadsim_ros.formats.notices import listed, summary_of
from quadsim_ros.specs.sdf.multirotor.assembly import drives_rotors, is_multirotor
from quadsim_ros.specs.sdf.poses import Pose, moved
from quadsim_ros.specs.sdf.scene import Link, Model, Reference
from quadsim_ros.specs.sdf.world_pieces import THINNEST, Piece, PieceReader

_NEEDS_NO_FILE = re.compile(r"(?i)(?:^|/)(?:sun(?:_2)?|ground(?:_| |%20)?plane)(?:/\d+|/tip)?/?$")
_NEAR_GROUND = 0.1  # m
_SLAB = 10.0  # m, the least length and width of a box that serves as the ground
_NOTICEABLE = 0.02  # m


class Obstacles:
    """`entries` has the keys of each, and `notices` what was assumed or left out.

    Args:
        scene: A world, or a lone model.
        place: The file's frame in our world's.
        has_ground: Whether a floor in it is our ground, and not an obstacle.
    """

    def __init__(self, scene: Model, place: Pose, has_ground: bool = True) -> None:
        self.notices: list[str] = []
        self._reader, self._place = PieceReader(), place
        models = scene.models if scene.is_world else [scene]
        vehicles = [model for model in models if is_multirotor(model)]
        models = [model for model in models if model not in vehicles]
        found = self._read(scene, models)
        if has_ground:
            found = {model: list(self._off_ground(model, found[model])) for model in found}
        if any(found.values()) and not any(link.visuals for link in _links(models)):
            found = {m: [replace(piece, visible=True) for piece in found[m]] for m in found}
        unfound = [each.uri for each in scene.missing if _is_vehicle(each)]
        self._note("vehicles are left out", [*(model.name for model in vehicles), *unfound])
        loose = [m.name for m in models if found[m] and _can_move(m)]
        self._note("models that are not static are held fixed", loose)
        if has_ground:
            sunk = [m.name for m in found if any(p.lowest() < -_NOTICEABLE for p in found[m])]
            self._note("these reach below the ground, which is always at z = 0", sunk)
            for model, pieces in found.items():
                self.notices += [note for p in pieces for note in _terrain_over_start(model, p)]
        self._note_unread()
        self.entries = _named(found)

    def _read(self, scene: Model, models: list[Model]) -> dict[Model, list[Piece]]:
        inner = [each for model in models for _, each in model.walk()]
        absent = [uri for model in dict.fromkeys([scene, *inner]) for uri in model.missing]
        absent = [e for e in absent if not (_NEEDS_NO_FILE.search(e.uri) or _is_vehicle(e))]
        found: dict[Model, list[Piece]] = {model: [] for model in models}
        count = 0
        for model in models:
            for prefix, part in model.walk():
                for link in part.links:
                    found[model] += (pieces := self._reader.of_link(link, prefix, self._place))
                    if (count := count + len(pieces)) > MAX_OBSTACLES + 2:  # 2 may be the ground
                        raise scene.element.error(f"more than {MAX_OBSTACLES:,} obstacles")
        _refuse_missing(absent + self._reader.missing_collisions)
        return found

    def _off_ground(self, model: Model, pieces: list[Piece]) -> Iterator[Piece]:
        """A floor is dropped, but for its picture, which lies on our ground."""
        for piece in pieces:
            top = _floor_height(piece)
            if top is None:
                yield piece
                continue
            if abs(top) > _NOTICEABLE and piece.solid:
                self.notices.append(
                    f"{model.name}, with its top at z = {top:.3g} m, is taken for the ground at 0"
                )
            if piece.visible and (piece.texture or min(piece.size[:2]) < _SLAB):
                # Its top is then half of THINNEST above the ground.
                height = THINNEST / 2 if piece.kind == "plane" else 0.0
                pose = moved(piece.pose, (0.0, 0.0, height - piece.pose[2, 3]))
                yield replace(piece, pose=pose, size=(*piece.size[:2], 0.0), solid=False)

    def _note(self, statement: str, names: list[str]) -> None:
        if names:
            self.notices.append(f"{statement}: {listed(names)}")

    def _note_unread(self) -> None:
        reader = self._reader
        for kind in dict.fromkeys(element.tag for element in reader.unknown):
            places = [f"{e.file.name}:{e.line}" for e in reader.unknown if e.tag == kind]
            self._note(f"a <{kind}> is left out, so export it as a mesh", places)
        if reader.unshown:
            problems = summary_of(list(dict.fromkeys(reader.unshown)))
            self.notices.append(f"a visual is left out, and any collision shape shown: {problems}")
        if reader.untextured:
            problems = summary_of(list(dict.fromkeys(reader.untextured)))
            self.notices.append(f"shown without a texture: {problems}")


def _terrain_over_start(model: Model, piece: Piece) -> Iterator[str]:
    """A vehicle that starts on our ground, below a terrain, would not be refused."""
    if piece.solid and piece.file and piece.file.endswith(HEIGHTMAP):
        vertices = load_mesh(piece.file).parts[0].vertices * piece.scale
        places = vertices @ piece.pose[:3, :3].T + piece.pose[:3, 3]
        x, y, z = places[np.hypot(places[:, 0], places[:, 1]).argmin()]
        if z > _NOTICEABLE:
            where = f"{z:.2f} m high at ({x:.1f}, {y:.1f})"
            yield f"{model.name} is {where}; give an initial.position on it or above it"


def _links(models: list[Model]) -> Iterator[Link]:
    return (link for model in models for _, part in model.walk() for link in part.links)


def _can_move(model: Model) -> bool:
    return any(part.links and not part.static for _, part in model.walk())


def _is_vehicle(include: Reference) -> bool:
    return drives_rotors(include.element.find_all("plugin"))


def _refuse_missing(missing: list[Reference]) -> None:
    """All at once, so that they can be fetched in one go."""
    if missing:
        _, *others = dict.fromkeys(each.uri for each in missing)
        more = f". Also missing: {listed(others, most=20)}" if others else ""
        raise InputError(missing[0].problem + more)


def _floor_height(piece: Piece) -> float | None:
    """The z of its top, if it is a level plane or a wide slab at about z = 0."""
    if piece.kind not in ("plane", "box") or piece.pose[2, 2] < 1 - 1e-9:
        return None
    top = float(piece.pose[2, 3] + piece.size[2] / 2)
    is_wide = min(piece.size[:2]) >= _SLAB
    if piece.kind == "plane" and not (piece.solid or is_wide):  # a marker
        return top if -_NOTICEABLE < top < THINNEST / 2 else None
    if piece.kind == "box" and not is_wide:
        return None
    # One that rises above the ground is a platform, unless vehicles start on it.
    start = np.abs(piece.pose[:3, 3] @ piece.pose[:3, :2])
    is_underfoot = (start <= np.divide(piece.size[:2], 2)).all()
    highest = _NEAR_GROUND if is_underfoot else THINNEST
    return top if -_NEAR_GROUND <= top <= highest + 1e-9 else None


def plain_name(name: str) -> str:
    """With only the letters, digits and single underscores that our names may have."""
    return re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_") or "model"


def _named(found: dict[Model, list[Piece]]) -> list[Entry]:
    """Each has its model's name, and its link's and its own as far as they tell it apart."""
    entries, taken = [], Counter[str]()
    for model, pieces in found.items():
        has_solids = any(piece.solid for piece in pieces)
        uses = Counter((p.solid, p.names[:depth]) for p in pieces for depth in (0, 1))
        for piece in pieces:
            depth = next((n for n in (0, 1) if uses[piece.solid, piece.names[:n]] == 1), 2)
            path = "::".join([model.name, *piece.names[:depth]]).split("::")
            # A name often repeats the one before it, as Wall_1_Collision in the link Wall_1.
            words = [a for a, b in pairwise([*path, ""]) if a != b and not b.startswith(f"{a}_")]
            words = words or path
            if has_solids and not piece.solid and "visual" not in words[-1]:
                words.append("visual")
            stem = name = plain_name("_".join(words))
            while name in taken:
                taken[stem] += 1
                name = f"{stem}_{taken[stem]}"
            taken[name] = 1
            entries.append(wrap({"name": name} | piece.keys(), piece.element.origin))
    return entries
