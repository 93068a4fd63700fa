"""A bag in which obstacles and a vehicle come, move and go, written without ROS.

Time in s    what happens
0            `pillar` stands, and `platform` goes east from x = -2 at 1 m/s. The vehicle hovers
1            `crate` is spawned at x = 3; within the pause it was at x = 9 first
2            /uav1, a racer, is spawned at y = 3, and flies east at 1 m/s
2.5          a gain is set
3            `crate` is moved to x = 4, and the vehicle to y = -2
4            /uav1 is deleted, and within the pause a hexa of that name is spawned at y = 5
5            `crate` and /uav1 are deleted
6            a reset, into a world with `ball` alone, which goes north at 0.5 m/s
7            /uav1 is spawned at y = 1, and stays until the bag ends at 8
"""

import json

import numpy as np
from made_bags import STORE, text_message, write_bag

from quadsim_ros import load_vehicle

TICK = 20_000_000
BOX = {"shape": "box", "size": [1, 1, 1]}
PILLAR = {"name": "pillar", "shape": "cylinder", "radius": 0.2, "height": 2, "position": [1, 1, 1]}
PLATFORM = BOX | {"name": "platform", "size": [1, 1, 0.2], "position": [-2, 0, 0.1]}
PLATFORM["velocity"] = [1, 0, 0]
BALL = {"name": "ball", "shape": "sphere", "radius": 0.3, "position": [1, -1, 1]}
BALL["velocity"] = [0, 0.5, 0]


def crate(x):
    return BOX | {"name": "crate", "position": [x, 0, 0.5]}


def _ns(seconds):
    return round(seconds * 1e9)


def _new(kind, *fields):
    return STORE.types[kind.replace("/", "/msg/")](*fields)


def _header(stamp):
    return _new("std_msgs/Header", _new("builtin_interfaces/Time", *divmod(stamp, 10**9)), "odom")


def _odometry(stamp, position, velocity):
    level, nothing = _new("geometry_msgs/Quaternion", 0, 0, 0, 1), np.zeros(36)
    pose = _new("geometry_msgs/Pose", _new("geometry_msgs/Point", *position), level)
    vectors = (_new("geometry_msgs/Vector3", *each) for each in (velocity, (0, 0, 0)))
    pose = _new("geometry_msgs/PoseWithCovariance", pose, nothing)
    twist = _new("geometry_msgs/Twist", *vectors)
    twist = _new("geometry_msgs/TwistWithCovariance", twist, nothing)
    return _new("nav_msgs/Odometry", _header(stamp), "base_link", pose, twist)


def _message(topic, stamp, message):
    if isinstance(message, dict):
        return topic, "std_msgs/msg/String", stamp, text_message(json.dumps(message))
    kind = message.__msgtype__
    return topic, kind, stamp, bytes(STORE.serialize_cdr(message, kind))


def _flight(space, vehicle, start, end, changes, motion):
    """`changes` are times, each with what then differs in sim/settings."""
    settings = {"epoch_ns": _ns(start), "vehicle": load_vehicle(vehicle).describe()}
    settings |= {"simulator": {}, "recorder": {}, "controller": {"gain": 3}}
    settings |= {"spawned": True} if space else {}
    for time, change in changes:
        settings |= change
        yield _message(f"{space}/sim/settings", _ns(time), settings)
    yield _message(f"{space}/sim/epoch", _ns(start), _header(_ns(start)))
    for stamp in range(_ns(start), _ns(end) + 1, TICK):
        yield _message(f"{space}/odom", stamp, _odometry(stamp, *motion(stamp / 1e9)))


def _world(since, *obstacles, epoch=0):
    stamps = {"world_since_ns": _ns(since), "world_epoch_ns": _ns(epoch)}
    return since, {"world": {"obstacles": obstacles}, **stamps}


def changing_messages():
    fixed, last = (PILLAR, PLATFORM), _world(6, BALL, epoch=6)
    worlds = [_world(0, *fixed), _world(1, *fixed, crate(9)), _world(1, *fixed, crate(3))]
    worlds += [_world(3, *fixed, crate(4)), _world(5, *fixed)]
    changes = [*worlds[:3], (2.5, {"controller": {"gain": 5}}), *worlds[3:]]

    def hovering(time):
        return (0, -2 * (3 <= time < 6), 1), (0, 0, 0)

    def spawned(vehicle, start, end, north, world, outcome):
        def flying(time):
            return (time - start, north, 1), (1, 0, 0)

        yield from _flight("/uav1", vehicle, start, end, [(start, world[1])], flying)
        yield _message("/uav1/sim/summary", _ns(end), {"outcome": outcome})

    messages = [
        *_flight("", "rp1", 0, 5.98, changes, hovering),
        *_flight("", "rp1", 6, 8, [(6, last[1] | {"controller": {"gain": 5}})], hovering),
        *spawned("racer", 2, 4, 3, worlds[2], "completed"),
        *spawned("hexa", 4, 5, 5, worlds[3], "crashed"),
        *spawned("racer", 7, 8, 1, last, "interrupted"),
    ]
    return sorted(messages, key=lambda message: message[2])


def changing_bag(path):
    return write_bag(path, changing_messages())
