"""Writes the preset world `indoor` and its images.

    python3 tools/indoor_world.py config/worlds

A hall about the origin and two rooms east of it, with a corridor round all three. Lengths are in m.
"""

import collections
import itertools
import random
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

HEADER = """\
# A hall about the origin with an ArUco marker on a pad, two rooms, and a corridor round them all.
# tools/indoor_world.py writes this file.
format: 1
obstacles:
"""
HEIGHT, WALL = 3.0, 0.2
DOOR_WIDTH, DOOR_HEIGHT = 1.8, 2.4
# West, east, south and north, at the middle of the walls. The corridor lies between the two.
INNER, OUTER = (-5.1, 11.1, -4.1, 4.1), (-8.3, 14.3, -7.3, 7.3)
DOORS = ((0,), (2,), (0, 8), (0,))  # in the inner walls: west, east, south, north
DEEPEST = 0.45  # of what stands along the corridor, which leaves 2.1 m between two such things
MARKER_BITS = ("1011", "0101", "0011", "0010")  # number 0 of OpenCV's DICT_4X4_50; 1 is white

PLASTER, WOOD, STEEL, CONCRETE = "#d4ccb8", "#b98a55", "#7d8b99", "#b4b4ae"
OUTER_PLASTER = "#a9c0cf"
ACCENTS = ("#c8553d", "#2f7fb5", "#e0a92e", "#4c9a6a", "#8a62a8")

Span = tuple[float, float]


class Building:
    """The lines of the file. Each obstacle is named by its kind and a number."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._counts: collections.Counter[str] = collections.Counter()

    def comment(self, text: str) -> None:
        self.lines.append(f"  # {text}")

    def add(self, kind: str, shape: str, look: str, only: bool = False, **keys: object) -> None:
        """`look` is a colour, or the name of an image."""
        self._counts[kind] += 1
        name = kind if only else f"{kind}_{self._counts[kind]}"
        keys |= {"colour": f'"{look}"'} if look[0] == "#" else {"texture": f"indoor/{look}.png"}
        words = "".join(f", {key}: {_written(value)}" for key, value in keys.items())
        self.lines.append(f"  - {{name: {name}, shape: {shape}{words}}}")

    def box(self, kind: str, x: Span, y: Span, z: Span, look: str, **keys: object) -> None:
        position = [sum(span) / 2 for span in (x, y, z)]
        size = [abs(span[1] - span[0]) for span in (x, y, z)]
        self.add(kind, "box", look, position=position, size=size, **keys)

    def cylinder(self, kind: str, x: float, y: float, radius: float, top: float, look: str) -> None:
        self.add(kind, "cylinder", look, position=[x, y, top / 2], radius=radius, height=top)

    def oriented(self, axis: str, kind: str, along: Span, across: Span, z: Span, look: str) -> None:
        """A box whose `along` is on that axis."""
        self.box(kind, *((along, across) if axis == "x" else (across, along)), z, look)

    def wall(self, axis: str, at: float, ends: Span, doors: Sequence[float], look: str) -> None:
        """Along an axis, with a doorway about each of `doors`."""
        gaps = [about(door, DOOR_WIDTH) for door in doors]
        cuts = [ends[0] - WALL / 2, *itertools.chain(*gaps), ends[1] + WALL / 2]
        for piece in zip(cuts[::2], cuts[1::2], strict=True):
            self.oriented(axis, "wall", piece, about(at, WALL), (0, HEIGHT), look)
        for gap in gaps:
            self.oriented(axis, "lintel", gap, about(at, WALL), (DOOR_HEIGHT, HEIGHT), WOOD)


def _written(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_written, value))}]"
    return f"{round(value, 3) + 0.0:g}" if isinstance(value, float) else str(value).lower()


def about(middle: float, width: float) -> Span:
    return middle - width / 2, middle + width / 2


def shell(building: Building) -> None:
    building.comment("the floors only cover the ground, which carries the vehicle")
    building.box("floor", OUTER[:2], OUTER[2:], (-0.1, 0), "#9aa39c", solid=False)
    building.box("floor", (-5, 5), (-4, 4), (-0.1, 0), "tiles", solid=False)
    building.comment("the pad; its marker is 0.6 m wide, and number 0 of DICT_4X4_50")
    building.box("pad", about(2, 1.0), about(0, 1.0), (0, 0.002), "marker", only=True)
    building.comment("walls and ceiling")
    roof = [(low - WALL / 2, high + WALL / 2) for low, high in (OUTER[:2], OUTER[2:])]
    building.box("ceiling", *roof, (HEIGHT, HEIGHT + WALL), "#eeeeea", only=True)
    for walls, doors, look in ((OUTER, [()] * 4, OUTER_PLASTER), (INNER, DOORS, PLASTER)):
        west, east, south, north = walls
        building.wall("y", west, (south, north), doors[0], look)
        building.wall("y", east, (south, north), doors[1], look)
        building.wall("x", south, (west, east), doors[2], look)
        building.wall("x", north, (west, east), doors[3], look)
    building.wall("y", 5.1, INNER[2:], (-2, 2), PLASTER)
    building.wall("x", 0, (5.1, INNER[1]), (), PLASTER)


def table(building: Building, x: Span, y: Span) -> None:
    building.box("table", x, y, (0.71, 0.75), WOOD)
    for foot_x, foot_y in itertools.product((x[0] + 0.06, x[1] - 0.06), (y[0] + 0.06, y[1] - 0.06)):
        building.cylinder("leg", foot_x, foot_y, 0.03, 0.71, STEEL)


def rack(building: Building, x: Span, y: Span) -> None:
    for side in (x[0], x[1] - 0.04):
        building.box("rack", (side, side + 0.04), y, (0, 2.2), STEEL)
    for level, z in enumerate((0.3, 1.0, 1.7)):
        building.box("shelf", (x[0] + 0.04, x[1] - 0.04), y, (z, z + 0.04), ACCENTS[2])
        place = about(x[0] + 0.5 + 0.6 * (level * 2 % 3), 0.5)
        building.box("crate", place, (y[0] + 0.05, y[1] - 0.05), (z + 0.04, z + 0.44), "crate")


def rooms(building: Building) -> None:
    building.comment("the hall")
    for x, y in itertools.product((-3.9, 3.9), (-3.0, 3.0)):
        building.cylinder("pillar", x, y, 0.2, HEIGHT, CONCRETE)
    building.box("panel", (4.98, 5), (-1, 1), (0, HEIGHT), "bricks")
    building.box("poster", (1.4, 3), (3.98, 4), (1, 2.2), "poster_1")
    building.box("poster", (-5, -4.98), (-2.8, -1.2), (1, 2.2), "poster_2")
    building.box("bookcase", (-3.2, -1.4), (3.65, 4), (0, 2), "books")
    building.box("bench", (1.3, 3.1), (-4, -3.55), (0, 0.45), ACCENTS[1])
    building.cylinder("pot", -2.2, -3.5, 0.22, 0.5, ACCENTS[0])
    building.add("plant", "sphere", ACCENTS[3], position=[-2.2, -3.5, 0.85], radius=0.4)
    building.comment("the office")
    table(building, (6.4, 8.2), (3.1, 3.9))
    building.cylinder("stool", 7.3, 2.85, 0.2, 0.45, ACCENTS[0])
    building.box("bookcase", (7, 8.8), (0.1, 0.45), (0, 2), "books")
    building.box("cabinet", (9.4, 10.4), (3.5, 4), (0, 1.4), ACCENTS[1])
    building.comment("the store")
    rack(building, (6, 8.2), (-0.7, -0.1))
    rack(building, (8.6, 10.8), (-0.7, -0.1))
    building.box("crate", (9.9, 10.9), (-3.9, -2.9), (0, 1), "crate")
    building.cylinder("barrel", 5.9, -3.55, 0.3, 0.9, ACCENTS[1])


def relief(
    building: Building, draws: random.Random, axis: str, face: float, out: int, free: Span
) -> None:
    """Unevenly spaced things on a stretch of wall, so that no two places scan alike."""
    start = free[0] + draws.uniform(0.1, 0.7)
    while True:
        kind = ("pilaster", "locker", "pilaster", "bookcase", "pipe")[int(draws.random() * 5)]
        width = round(
            draws.uniform(*((0.8, 1.5) if kind in ("locker", "bookcase") else (0.3, 0.6))), 1
        )
        start, depth = round(start, 1), round(draws.uniform(0.25, DEEPEST), 2)
        if start + width > free[1]:
            return
        along, across = (start, start + width), (face, face + out * depth)
        accent = ACCENTS[int(draws.random() * len(ACCENTS))]
        if kind == "pipe":
            place = (sum(along) / 2, sum(across) / 2)[:: 1 if axis == "x" else -1]
            building.cylinder(kind, *place, depth / 2, HEIGHT, STEEL)
        else:
            look = {"pilaster": CONCRETE, "locker": accent, "bookcase": "books"}[kind]
            building.oriented(
                axis, kind, along, across, (0, HEIGHT if kind == "pilaster" else 2), look
            )
        gap = draws.uniform(1.2, 2.8)
        if gap > 2.2 and along[1] + gap < free[1]:
            sheet, look = about(along[1] + gap / 2, 1.2), f"poster_{1 + int(draws.random() * 2)}"
            building.oriented(axis, "poster", sheet, (face, face + out * 0.02), (1.1, 2), look)
        start += width + gap


def corridor(building: Building) -> None:
    draws = random.Random(1)
    for side, name in enumerate(("west", "east", "south", "north")):
        building.comment(f"the {name} corridor")
        axis, outward = "y" if side < 2 else "x", 1 if side % 2 else -1
        inner, outer = INNER[side] + outward * WALL / 2, OUTER[side] - outward * WALL / 2
        ends, outer_ends = (walls[2:] if axis == "y" else walls[:2] for walls in (INNER, OUTER))
        gaps = (about(door, DOOR_WIDTH + 0.6) for door in DOORS[side])
        cuts = [ends[0], *itertools.chain(*gaps), ends[1]]
        for free in zip(cuts[::2], cuts[1::2], strict=True):
            relief(building, draws, axis, inner, outward, free)
        relief(building, draws, axis, outer, -outward, (outer_ends[0] + 0.6, outer_ends[1] - 0.6))
        beam = ends[0] + 0.5
        while beam < ends[1]:
            along = about(round(beam, 1), 0.3)
            building.oriented(axis, "beam", along, (inner, outer), (HEIGHT - 0.3, HEIGHT), WOOD)
            beam += draws.uniform(2.5, 4.5)


def _rgb(colour: str) -> np.ndarray:
    return np.array(list(bytes.fromhex(colour[1:])), float)


def images() -> dict[str, np.ndarray]:
    """Each is a few pixels, which the camera shows as sharp cells."""
    draws = random.Random(2)

    def shades(rows: int, columns: int, least: float) -> np.ndarray:
        return np.reshape([draws.uniform(least, 1) for _ in range(rows * columns)], (rows, -1, 1))

    def accent() -> np.ndarray:
        return _rgb(ACCENTS[int(draws.random() * len(ACCENTS))])

    bits = np.array([[int(bit) for bit in row] for row in MARKER_BITS])
    made = {"marker": np.pad(np.pad(bits, 1), 2, constant_values=1)[..., None] * _rgb("#ffffff")}
    made["tiles"] = shades(32, 40, 0.6) * _rgb("#d8c9ae")

    bricks = np.kron(shades(24, 7, 0.65), np.ones((5, 13, 1))) * _rgb("#c0664a")
    bricks[::5], bricks[:, ::13] = _rgb(PLASTER), _rgb(PLASTER)
    odd = np.arange(len(bricks)) // 5 % 2 == 1
    bricks[odd] = np.roll(bricks[odd], 6, axis=1)
    made["bricks"] = bricks

    books = np.tile(_rgb(WOOD), (41, 36, 1))
    for shelf, column in itertools.product(range(1, 41, 8), range(1, 35)):
        books[shelf : shelf + 7, column] = _rgb("#3a2c1e")
        books[shelf + 1 + int(draws.random() * 3) : shelf + 7, column] = accent()
    made["books"] = books

    made["crate"] = np.tile(0.6 * _rgb(WOOD), (10, 10, 1))
    made["crate"][1:-1, 1:-1] = shades(8, 1, 0.75) * _rgb("#dcb078")
    for name in ("poster_1", "poster_2"):
        made[name] = np.tile(_rgb("#ffffff"), (24, 32, 1))
        for _ in range(24):
            row, column, height, width = (int(draws.random() * most) for most in (20, 28, 6, 8))
            made[name][1:-1, 1:-1][row : row + height + 2, column : column + width + 2] = accent()
    return {name: pixels.round().astype(np.uint8) for name, pixels in made.items()}


def write(folder: Path) -> None:
    building = Building()
    for part in (shell, rooms, corridor):
        part(building)
    (folder / "indoor").mkdir(parents=True, exist_ok=True)
    (folder / "indoor.yaml").write_text(HEADER + "\n".join(building.lines) + "\n")
    for name, pixels in images().items():
        Image.fromarray(pixels).save(folder / "indoor" / f"{name}.png", optimize=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    write(Path(sys.argv[1]))
