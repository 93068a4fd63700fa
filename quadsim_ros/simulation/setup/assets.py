"""Has obstacles hold their meshes and textures, so that a flight outlasts its files."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from quadsim_ros.formats.asset import Asset
from quadsim_ros.formats.image_file import load_image
from quadsim_ros.formats.mesh_file import load_mesh
from quadsim_ros.formats.snapshot import recall_asset
from quadsim_ros.specs.obstacle import Obstacle
from quadsim_ros.specs.world import World

_LOADERS: dict[str, Callable[[str], Any]] = {"file": load_mesh, "texture": load_image}


def assets_of(obstacles: Iterable[Obstacle]) -> dict[str, Asset]:
    """Those that they hold, by path. Of two with one path, the first."""
    assets: dict[str, Asset] = {}
    for obstacle in obstacles:
        for path in (obstacle.file, obstacle.texture):
            if isinstance(path, Asset):
                assets.setdefault(str(path), path)
    return assets


def with_assets(obstacles: Sequence[Obstacle], beside: Iterable[Obstacle] = ()) -> list[Obstacle]:
    """Each with Assets for its paths. A path stands for one content, also among those `beside`."""
    assets = assets_of([*beside, *obstacles])

    def holding(obstacle: Obstacle) -> Obstacle:
        changes: dict[str, Any] = {}
        for key, load in _LOADERS.items():
            if path := getattr(obstacle, key):
                if str(path) not in assets:
                    assets[path] = recall_asset(path) or Asset.holding(path, load(path))
                if (asset := assets[str(path)]) is not path:
                    changes[key] = asset
        return replace(obstacle, **changes) if changes else obstacle

    return [holding(each) if each.file or each.texture else each for each in obstacles]


def world_with_assets(world: World) -> World:
    """The very same world, if it names no file."""
    if not any(each.file or each.texture for each in world.obstacles):
        return world
    return replace(world, obstacles=tuple(with_assets(world.obstacles)))
