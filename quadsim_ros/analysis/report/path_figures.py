"""The plotly figures of where the vehicle went."""

from typing import Any

import numpy as np

from quadsim_ros.analysis.report.digest import Digest, most_important, shortened
from quadsim_ros.analysis.report.obstacles import corners, footprint, obstacles_near, triangles
from quadsim_ros.analysis.report.style import INK, colour, event_markers
from quadsim_ros.events import INFO
from quadsim_ros.kernel import Floats

_OBSTACLE = "#aab4c0"
_BY_SPEED = [[0, "#2b3f9e"], [0.35, "#0e93b0"], [0.7, "#58b64a"], [1, "#f0a000"]]
_GRID = {"gridcolor": "#cdd5df", "tickangle": 0, "tickfont": {"size": 11}}
_PLACED_EVENTS, _GROUND_EVENTS = 60, ("liftoff", "touchdown")
_AXES = {"x": "east (m)", "y": "north (m)", "z": "up (m)"}


class PathFigures:
    """The paths of flights by name, among their obstacles. At least one must have a path."""

    def __init__(self, flights: dict[str, Digest]) -> None:
        self._flights = flights
        points = np.vstack([p[:, :3] for flight in flights.values() for p in flight.paths.values()])
        points = points[np.isfinite(points).all(axis=1)].astype(float)
        low, high = points.min(axis=0), points.max(axis=0)
        low[2] = min(low[2], 0.0)
        size = max((high - low).max(), 1.0)
        # A straight line or a hover still gets a box with some depth.
        room = np.maximum(0.08 * size, (0.45 * size - (high - low)) / 2)
        room[2] = max(0.08 * size, 0.2 * size - (high - low)[2])
        self._low, self._high = low - room * (1, 1, 0.02), high + room
        worlds = [flight.settings.get("world") for flight in flights.values()]
        self._obstacles = obstacles_near(worlds, self._low, self._high)

    def in_space(self) -> dict[str, Any]:
        """The 3D figure, to scale. A single flight's path is coloured by its speed."""
        data = [{"type": "scatter3d"} | trace for trace in self._traces("xyz")]
        if self._obstacles:
            data.append(self._mesh())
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
        """The map of east against north, to scale."""
        look = {"fill": "toself", "fillcolor": f"{_OBSTACLE}80", "line": {"color": _OBSTACLE}}
        data = [
            {"x": x, "y": y, "mode": "lines", "hoverinfo": "skip", "showlegend": False, **look}
            for x, y in (footprint(obstacle).T for obstacle in self._obstacles)
        ]
        layout: dict[str, Any] = {
            f"{axis}axis": {"title": {"text": _AXES[axis]}, "range": [low, high]}
            for axis, low, high in zip("xy", self._low, self._high, strict=False)
        }
        layout["yaxis"]["scaleanchor"] = "x"
        return {"data": data + self._traces("xy"), "layout": layout | {"showlegend": True}}

    def _traces(self, axes: str) -> list[dict[str, Any]]:
        traces = []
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
            traces.append(markers | dict(zip(axes, places.T, strict=False)))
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
        return dict(zip(axes, rows.T, strict=False)) | {
            "mode": "lines",
            "line": line,
            "name": label,
            "legendgroup": name if overlaid else role,
            "showlegend": flown if overlaid else "colorbar" not in line,
            "customdata": rows[:, 3],
            "hovertemplate": f"%{{customdata:.2f}} s: {', '.join(f'%{{{a}:.2f}}' for a in axes)} m",
        }

    def _mesh(self) -> dict[str, Any]:
        points = [corners(obstacle) for obstacle in self._obstacles]
        firsts = np.cumsum([0, *map(len, points)])
        faces = [triangles(o) + first for o, first in zip(self._obstacles, firsts, strict=False)]
        return {
            "type": "mesh3d",
            **dict(zip("xyz", np.vstack(points).astype(np.float32).T, strict=True)),
            **dict(zip("ijk", np.vstack(faces).T, strict=True)),
            "name": "obstacles",
            "showlegend": True,
            "color": _OBSTACLE,
            "opacity": 0.55,
            "flatshading": True,
            "hoverinfo": "skip",
        }
