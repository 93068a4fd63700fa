"""The plotly figures of where the vehicle went."""

import math
from typing import Any

import numpy as np

from quadsim_ros.analysis.report.digest import Digest, most_important
from quadsim_ros.analysis.report.mesh_drawing import mesh_trace
from quadsim_ros.analysis.report.obstacle_traces import EVENTFUL, ObstacleTraces, needs_cutting
from quadsim_ros.analysis.report.obstacles import corners
from quadsim_ros.analysis.report.placing import label_of, near, place
from quadsim_ros.analysis.report.style import INK, colour, event_markers
from quadsim_ros.analysis.report.text import shortened
from quadsim_ros.events import INFO
from quadsim_ros.kernel import Floats
from quadsim_ros.stack.drawing.colour_groups import joined

_SPAWNED = "#6a4fc9"
_LABELS, _FRAMED_WITHIN = 20, 10.0  # m from the vehicle; further off, the path would be a speck
_ROOM = np.array([3.5, 3.5, 1.8])  # m more in a cut, to show the walls and the ceiling
_BY_SPEED = [[0, "#2b3f9e"], [0.35, "#0e93b0"], [0.7, "#58b64a"], [1, "#f0a000"]]
_GRID = {"gridcolor": "#cdd5df", "tickangle": 0, "tickfont": {"size": 11}}
_PLACED_EVENTS, _GROUND_EVENTS = 60, ("liftoff", "touchdown")
_AXES = {"x": "east (m)", "y": "north (m)", "z": "up (m)"}


class PathFigures:
    """The paths of flights by name, among their obstacles. At least one must have a path."""

    def __init__(self, flights: dict[str, Digest]) -> None:
        self._flights = flights
        placed = [
            each
            for flight in flights.values()
            for path in list(flight.paths.values())[:1]
            for each in place(flight.scenery.stays, path, flight.span[1])
        ]
        # The flights of a fleet, or of one world, have the same obstacles and spawned vehicles.
        placed = list({(each.obstacle, each.label): each for each in placed}.values())
        spawned = (each for flight in flights.values() for each in flight.scenery.spawned)
        self._spawned = list({(s.name, s.start, s.path.tobytes()): s for s in spawned}.values())
        paths = [path for flight in flights.values() for path in flight.paths.values()]
        flown = _finite_points(paths)
        # Of the upper half, since a vehicle may stand on the ground for most of the time.
        aloft = flown[flown[:, 2] >= (flown[:, 2].min() + flown[:, 2].max()) / 2]
        self._usual = np.median(aloft, axis=0)
        self._longer = int(np.ptp(flown[:, :2], axis=0).argmax())
        self._vehicles = [flight.vehicle for flight in flights.values() if flight.vehicle]
        paths += [each.vertices for each in self._vehicles]
        paths += [each.path for each in self._spawned]
        paths += [
            corners(each.obstacle)
            for each in placed
            if each.label and each.distance + each.reach < _FRAMED_WITHIN
        ]
        points = _finite_points(paths)
        low, high = points.min(axis=0), points.max(axis=0)
        low[2] = min(low[2], 0.0)
        size = max((high - low).max(), 1.0)
        # A straight line or a hover still gets a box with some depth.
        room = np.maximum(0.08 * size, (0.45 * size - (high - low)) / 2)
        room[2] = max(0.08 * size, 0.2 * size - (high - low)[2])
        self._low, self._high = low - room * (1, 1, 0.02), high + room
        self.is_cut = needs_cutting(placed, self._usual)
        if self.is_cut:
            self._low, self._high = self._low - _ROOM * (1, 1, 0), self._high + _ROOM
        self._placed = near(placed, self._low, self._high)
        self._obstacles = ObstacleTraces(self._placed, self._low, self._high)

    def in_space(self) -> dict[str, Any]:
        """The 3D figure, to scale. A single flight's path is coloured by its speed."""
        data = [{"type": "scatter3d"} | trace for trace in self._traces("xyz")]
        data += self._obstacles.in_space(0.22 if self.is_cut else 0.55)  # walls stand all round
        if self._vehicles:
            data.append(mesh_trace(joined(self._vehicles), "vehicle", INK) | {"showlegend": True})
        size = self._high - self._low
        scene: dict[str, Any] = {
            f"{axis}axis": {"title": {"text": title}, "range": [low, high], "nticks": 7, **_GRID}
            for (axis, title), low, high in zip(_AXES.items(), self._low, self._high, strict=True)
        }
        scene["zaxis"] |= {"showbackground": True, "backgroundcolor": "#f1f4f7", "nticks": 5}
        scene["aspectmode"] = "manual"
        scene["aspectratio"] = dict(zip("xyz", 2.0 * size / np.linalg.norm(size), strict=True))
        scene["camera"] = {"eye": {"x": 0.95, "y": -1.9, "z": 1.0}, "center": {"z": -0.16}}
        layout = {"scene": scene, "showlegend": True, "margin": {"l": 0, "r": 0, "b": 0}}
        return {"data": data, "layout": layout}

    def from_above(self) -> dict[str, Any]:
        """The map of east against north, to scale. If it `is_cut`, at the path's usual height."""
        level = self._usual[2] if self.is_cut else None
        return self._flat("xy", self._obstacles.along(2, level) + self._traces("xy"))

    def from_the_side(self) -> dict[str, Any]:
        """Height against the way in which the path is longer. Obstacles are cut along it."""
        axes, depth = f"{'xy'[self._longer]}z", 1 - self._longer
        data = self._obstacles.along(depth, self._usual[depth])
        figure = self._flat(axes, data + self._traces(axes))
        figure["layout"]["xaxis"]["constrain"] = "domain"  # no obstacle is drawn further out
        return figure

    def where_cut(self, from_above: bool) -> str:
        """In words, for a caption."""
        axis = 2 if from_above else 1 - self._longer
        return f"dark lines show the obstacles at {'xyz'[axis]} = {self._usual[axis]:.2f} m"

    def _flat(self, axes: str, data: list[dict[str, Any]]) -> dict[str, Any]:
        ranges = dict(zip("xyz", zip(self._low, self._high, strict=True), strict=True))
        layout: dict[str, Any] = {
            f"{shown}axis": {"title": {"text": _AXES[axis]}, "range": list(ranges[axis])}
            for shown, axis in zip("xy", axes, strict=True)
        }
        layout["yaxis"]["scaleanchor"] = "x"
        return {"data": data, "layout": layout | {"showlegend": True}}

    def _traces(self, axes: str) -> list[dict[str, Any]]:
        traces = self._scenery(axes)
        for number, (name, flight) in enumerate(self._flights.items()):
            traces += [
                self._line(axes, role, rows, number, name) for role, rows in flight.paths.items()
            ]
            placed = [e for e in flight.events if e.level > INFO or e.kind in _GROUND_EVENTS]
            events = most_important(placed, _PLACED_EVENTS // len(self._flights))
            places = flight.event_places[[flight.events.index(event) for event in events]]
            markers = event_markers(events, f"{name}: " if len(self._flights) > 1 else "")
            if axes == "xyz":  # where a cross is too thin to see
                symbols = markers["marker"]["symbol"]
                markers["marker"]["symbol"] = ["square" if s == "x" else s for s in symbols]
            traces.append(markers | _coordinates(axes, places))
        return traces

    def _scenery(self, axes: str) -> list[dict[str, Any]]:
        """The obstacles' tracks, the spawned vehicles' paths, and their names and times."""
        traces = []
        if tracks := [each.track for each in self._placed if len(each.track)]:
            # As dots: a line would cut the corners of a path that is gone round many times.
            dots = {"mode": "markers", "marker": {"color": EVENTFUL, "size": 5 - len(axes)}}
            traces.append(_timed(axes, np.vstack(tracks)) | dots | {"name": "tracks"})
        if self._spawned:
            gap, line = np.full((1, 4), np.nan), {"color": _SPAWNED, "width": len(axes)}
            rows = np.vstack([part for each in self._spawned for part in (each.path, gap)])
            traces.append(_timed(axes, rows) | {"line": line, "name": "spawned"})
        labels = [
            (s.path[0, :3], label_of(s.name, s.start, s.end if s.end < math.inf else None))
            for s in self._spawned
        ]
        colours = [_SPAWNED] * len(labels) + [EVENTFUL] * _LABELS
        labels += [(each.centre, each.label) for each in self._placed]
        if labels := [label for label in labels if label[1]][:_LABELS]:
            places, texts = zip(*labels, strict=True)
            look: dict[str, Any] = {"mode": "markers+text", "hoverinfo": "skip"}
            if axes == "xyz":  # where the times would cover each other
                texts = tuple(text.partition("\n")[0] for text in texts)
            else:
                look |= {
                    "textposition": _sides(np.array(places)[:, _columns(axes)]),
                    "cliponaxis": False,
                }
            marker = {"color": colours[: len(texts)], "size": 4}
            names = {"text": texts, "textfont": {"color": INK, "size": 11}, "marker": marker}
            where = _coordinates(axes, np.array(places))
            traces.append(where | look | names | {"name": "names", "showlegend": axes != "xyz"})
        return traces

    def _line(self, axes: str, role: str, rows: Floats, number: int, name: str) -> dict[str, Any]:
        overlaid, flown = len(self._flights) > 1, role == "flown"
        width = (2.0 if flown else 1.1) * (2.4 if axes == "xyz" else 1.0)
        own = {"flown": colour(0), "setpoint": INK, "estimate": colour(3)}[role]
        line: dict[str, Any] = {"color": colour(number) if overlaid else own, "width": width}
        if role == "setpoint":
            line["dash"] = "dot"
        if flown and axes == "xyz" and not overlaid:
            bar = {"title": {"text": "flown\nm/s"}, "thickness": 10, "len": 0.55, "outlinewidth": 0}
            line |= {"color": np.nan_to_num(rows[:, 4]), "colorscale": _BY_SPEED, "cmin": 0}
            line |= {"cmax": max(line["color"].max(), 0.1), "showscale": True, "colorbar": bar}
        label = shortened(name, 40) + ("" if flown else f", {role}") if overlaid else role
        return _timed(axes, rows) | {
            "line": line,
            "name": label,
            "legendgroup": name if overlaid else role,
            "showlegend": flown if overlaid else "colorbar" not in line,
        }


def _finite_points(paths: list[Floats]) -> Floats:
    points: Floats = np.vstack([path[:, :3] for path in paths]).astype(float)
    return np.compress(np.isfinite(points).all(axis=1), points, axis=0)


def _columns(axes: str) -> list[int]:
    return ["xyz".index(axis) for axis in axes]


def _coordinates(axes: str, rows: Floats) -> dict[str, Any]:
    """Those of the world's axes, as the figure's x, y and z."""
    return dict(zip("xyz", rows[:, _columns(axes)].T, strict=False))


def _timed(axes: str, rows: Floats) -> dict[str, Any]:
    """A line through rows of x, y, z and time, which tells them to the pointer."""
    told = ", ".join(f"%{{{axis}:.2f}}" for axis in "xyz"[: len(axes)])
    return _coordinates(axes, rows) | {
        "mode": "lines",
        "customdata": rows[:, 3],
        "hovertemplate": f"%{{customdata:.2f}} s: {told} m",
    }


def _sides(places: Floats) -> list[str]:
    """For each label on the map: above or below its place, away from the nearest other."""
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    np.fill_diagonal(distances, np.inf)
    pairs = enumerate(distances.argmin(axis=1))
    below = ((places[own, 1], own) < (places[other, 1], other) for own, other in pairs)
    return ["bottom center" if each else "top center" for each in below]
