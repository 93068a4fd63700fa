"""The plotly traces of obstacles: in space, from above, and from the side."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from quadsim_ros.analysis.report.mesh_drawing import (
    border,
    mesh_trace,
    parts_in_world,
    section,
    thinned,
    within,
)
from quadsim_ros.analysis.report.obstacles import corners, footprint, triangles
from quadsim_ros.analysis.report.placing import Placed
from quadsim_ros.formats.image_file import load_image
from quadsim_ros.formats.mesh import MeshPart
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import Floats
from quadsim_ros.stack.drawing.colour_groups import joined, mean_colour

FIXED, EVENTFUL, _CUT = "#aab4c0", "#c9a227", "#3d4856"
# Of all meshes in a figure, and at least of each part.
_TRIANGLES, _LINES, _FEWEST = 24_000, 8_000, 24
_MOST_COLOURS = 24  # each is a trace
_CEILING = 0.5  # m that it reaches to every side, unlike the bar of a gate
_FLAT = 1e-4  # m
_CONTOURS = (0.02, 0.25, 0.5, 0.75, 0.98)  # shares of a mesh's height or depth, within the box


class ObstacleTraces:
    """Of those that are `placed`, as far as they lie in the box from `low` to `high`."""

    def __init__(self, placed: Sequence[Placed], low: Floats, high: Floats) -> None:
        self._low, self._high = low, high
        self._convex = [each for each in placed if not each.obstacle.file]
        self._meshes = [each for each in placed if each.obstacle.file]

    def in_space(self, opacity: float = 0.55) -> list[dict[str, Any]]:
        """A trace for each colour, of the fixed obstacles and of those that change."""
        groups: dict[tuple[bool, Vector | None], list[MeshPart]] = {}
        for each in self._convex:
            part = MeshPart(vertices=corners(each.obstacle), faces=triangles(each.obstacle))
            groups.setdefault((bool(each.label), _colour_of(each)), []).append(part)
        for each in self._meshes:
            parts = list(parts_in_world(each.obstacle))
            seen = [within(part.vertices, part.faces, self._low, self._high) for part in parts]
            for part, faces in zip(parts, seen, strict=True):
                share = len(faces) / max(sum(map(len, seen)), 1) / len(self._meshes)
                vertices, faces = thinned(part.vertices, faces, _portion(_TRIANGLES, share))
                if len(faces):
                    thin = MeshPart(vertices=vertices, faces=faces)
                    groups.setdefault((bool(each.label), part.colour), []).append(thin)
        traces: list[dict[str, Any]] = []
        for (changes, colour), parts in sorted(_fewer(groups).items(), key=_is_changing):
            name = "changing" if changes else "obstacles"
            trace = mesh_trace(joined(parts), name, _css(colour, changes))
            trace["opacity"] = opacity
            traces.append(trace | {"showlegend": not traces or traces[-1]["name"] != name})
        return traces

    def along(self, axis: int, level: float | None) -> list[dict[str, Any]]:
        """As seen along an axis. What lies at that level is dark, and the rest is faint."""
        traces, shown = [], [other for other in range(3) if other != axis]
        for each in self._convex:
            (x, y), paint = footprint(each.obstacle, shown).T, _css(_colour_of(each), each.label)
            look = {"fill": "toself", "fillcolor": f"{paint}80", "line": {"color": paint}}
            levels = corners(each.obstacle)[:, axis]
            if level is not None and levels.min() <= level <= levels.max():
                look["line"] = {"color": _CUT}
            elif level is not None:
                look |= {"fillcolor": f"{paint}18", "line": {"color": f"{paint}a0", "width": 1}}
            traces.append({"x": x, "y": y, "hoveron": "fills", **look, **_named(each)})
        traces.sort(key=lambda trace: trace["line"]["color"] == _CUT)
        for each in self._meshes:
            assert level is not None
            whole = joined(parts_in_world(each.obstacle))
            paint, levels = _css(_colour_of(each), each.label), whole.vertices[:, axis]
            first, last = np.clip([levels.min(), levels.max()], self._low[axis], self._high[axis])
            contours = first + (last - first) * np.array(_CONTOURS)
            faint = np.concatenate([section(whole, axis, contour) for contour in contours])
            if np.ptp(levels) < _FLAT:
                faint = border(whole)
            for lines, line in (
                (faint, {"color": paint, "width": 1}),
                (section(whole, axis, level), {"color": _CUT, "width": 2}),
            ):
                if len(points := self._thin_lines(lines[..., shown], shown)):
                    traces.append({"x": points[:, 0], "y": points[:, 1], "line": line})
                    traces[-1] |= _named(each)
        return traces

    def _thin_lines(self, lines: Floats, shown: list[int]) -> Floats:
        """As points, with a row of NaN after each line. A map shows more than the box."""
        vertices, room = lines.reshape(-1, 2), (self._high - self._low).max()
        ends = np.arange(len(vertices)).reshape(-1, 2)
        ends = within(vertices, ends, self._low[shown] - room, self._high[shown] + room)
        vertices, ends = thinned(vertices, ends, _portion(_LINES, 0.5 / len(self._meshes)))
        gaps = np.full((len(ends), 1, 2), np.nan)
        return np.hstack([vertices[ends], gaps]).reshape(-1, 2).astype(np.float32)


def needs_cutting(placed: Sequence[Placed], point: Floats) -> bool:
    """Whether outlines would hide what matters: among meshes, or with a ceiling over the point."""

    def is_ceiling(each: Placed) -> bool:
        offsets = corners(each.obstacle) - point
        low, high = offsets.min(axis=0), offsets.max(axis=0)
        return bool(low[2] > 0 and max(low[:2].max(), -high[:2].min()) < -_CEILING)

    wide = (each for each in placed if each.reach > _CEILING)
    return any(each.obstacle.file for each in placed) or any(map(is_ceiling, wide))


def _portion(whole: int, share: float) -> int:
    return max(int(whole * share), _FEWEST)


def _is_changing(group: Any) -> bool:
    return bool(group[0][0])


def _fewer(groups: dict[Any, list[MeshPart]]) -> dict[Any, list[MeshPart]]:
    """Of many colours the most different stay, and each other becomes the nearest of them."""
    colours = list(dict.fromkeys(key[-1] for key in groups if key[-1]))
    if len(colours) <= _MOST_COLOURS:
        return groups
    distances = np.empty((len(colours), 0))
    kept = [colours[0]]
    for _ in range(_MOST_COLOURS):
        latest = np.linalg.norm(np.subtract(colours, kept[-1]), axis=1)
        distances = np.column_stack([distances, latest])
        kept.append(colours[distances.min(axis=1).argmax()])
    nearest = {colour: kept[row.argmin()] for colour, row in zip(colours, distances, strict=True)}
    fewer: dict[Any, list[MeshPart]] = {}
    for (changes, colour), parts in groups.items():
        fewer.setdefault((changes, nearest.get(colour)), []).extend(parts)
    return fewer


def _colour_of(placed: Placed) -> Vector | None:
    texture = placed.obstacle.texture
    return mean_colour(load_image(texture)) if texture else placed.obstacle.colour


def _css(colour: Vector | None, changes: Any) -> str:
    if colour is None:
        return EVENTFUL if changes else FIXED
    # White would not show on the page.
    return "#" + bytes(round(255 * min(share, 0.85)) for share in colour).hex()


def _named(placed: Placed) -> dict[str, Any]:
    return {"mode": "lines", "showlegend": False, "text": placed.obstacle.name, "hoverinfo": "text"}
