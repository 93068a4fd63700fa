"""A world's obstacles as they are now, after those that were spawned, moved and deleted."""

import math
from dataclasses import replace

import numpy as np

from quadsim_ros.formats.document import wrap
from quadsim_ros.formats.limits import MAX_OBSTACLES
from quadsim_ros.formats.schema import Vector, read, to_plain
from quadsim_ros.kernel import NANOSECONDS
from quadsim_ros.maths.quaternions import Quaternion, roll_pitch_yaw
from quadsim_ros.maths.rotations import from_rpy_degrees
from quadsim_ros.maths.vectors import vector
from quadsim_ros.physics.obstacles import distance_from, obstacle_motion
from quadsim_ros.simulation.setup.assets import with_assets
from quadsim_ros.simulation.snapshots import State
from quadsim_ros.specs.obstacle import Obstacle
from quadsim_ros.specs.world import World
from quadsim_ros.stack.run_time.refusal import RefusalError


class PresentWorld:
    """`world` holds from the stamp `since`, and its time counts from the stamp `epoch`, in ns."""

    def __init__(self, world: World) -> None:
        self.spawned: dict[str, Obstacle] = {}  # each as it would be spawned at time 0
        self.restart(world, 0)

    def restart(self, world: World, epoch: int) -> None:
        """Put every obstacle at its start. Those of a new world replace spawned namesakes."""
        self.world, self.epoch, self.since = self.restarted(world), epoch, epoch
        self.obstacles = {str(obstacle.name): obstacle for obstacle in self.world.obstacles}
        kept = list(self.obstacles)[len(world.obstacles) :]
        self.spawned = {name: self.spawned[name] for name in kept}

    def restarted(self, world: World) -> World:
        """That world file, with what was spawned at its start."""
        own = world.named_obstacles
        names = {obstacle.name for obstacle in own}
        kept = (each for name, each in self.spawned.items() if name not in names)
        return replace(world, obstacles=tuple(with_assets([*own, *kept])))

    def put(self, obstacle: Obstacle, stamp: int) -> None:
        """Add the obstacle, or replace the one of its name."""
        name = str(obstacle.name)
        if obstacle.file or obstacle.texture:
            (obstacle,) = with_assets([obstacle], beside=self.world.obstacles)
        if name not in self.obstacles:
            if len(self.obstacles) >= MAX_OBSTACLES:
                problem = f"a world holds at most {MAX_OBSTACLES} obstacles"
                raise RefusalError("RESULT_OPERATION_FAILED", problem)
            wait = round(obstacle.start_time - self.seconds_at(stamp), 9)
            self.spawned[name] = replace(obstacle, start_time=wait)
        self.obstacles[name] = obstacle
        self._note_change(stamp)

    def remove(self, name: str, stamp: int) -> None:
        """One of the world file's comes back at a reset."""
        del self.obstacles[name]
        self.spawned.pop(name, None)
        self._note_change(stamp)

    def seconds_at(self, stamp: int) -> float:
        """The world's time at that stamp."""
        return (stamp - self.epoch) / NANOSECONDS

    def state_of(self, name: str, stamp: int) -> State:
        """Where the obstacle is at that stamp, and how it moves."""
        obstacle = self.obstacles[name]
        (position,), (velocity,) = obstacle_motion([obstacle], self.seconds_at(stamp))
        orientation = np.array(from_rpy_degrees(obstacle.rpy_deg))
        return State(position, velocity, orientation, np.zeros(3), np.zeros(0))

    def distance(self, name: str, point: Vector, stamp: int) -> float:
        """From a point to that obstacle, in m."""
        position = self.state_of(name, stamp).position
        return distance_from(replace(self.obstacles[name], position=vector(position)), point)

    def _note_change(self, stamp: int) -> None:
        self.since = stamp
        self.world = replace(self.world, obstacles=tuple(self.obstacles.values()))


def placed(
    obstacle: Obstacle,
    position: Vector,
    orientation: Quaternion,
    seconds: float,
    velocity: Vector | None = None,
) -> Obstacle:
    """The obstacle starting from that pose at that time. A `velocity` replaces its own motion."""
    values = to_plain(obstacle) | {
        "position": position,
        "rpy_deg": [math.degrees(angle) for angle in roll_pitch_yaw(orientation)],
        "start_time": seconds,
    }
    # One that was fixed stays so, unless it is given a speed.
    if velocity is not None and (any(velocity) or can_move(obstacle)):
        values |= {"velocity": velocity, "path": None}
    # Reading would turn its assets back into paths.
    return replace(read(Obstacle, wrap(values, "")), file=obstacle.file, texture=obstacle.texture)


def can_move(obstacle: Obstacle) -> bool:
    """Whether it has a path or a velocity, even one of zero."""
    return obstacle.velocity is not None or obstacle.path is not None
