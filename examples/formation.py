"""Followers that keep their places behind a leader, by `now.neighbours` alone.

python examples/formation.py
quadsim fly --vehicles examples/formation.yaml
"""

from pathlib import Path

import numpy as np

from quadsim_ros import Velocity, fly

GAIN = 1.5  # m/s for each metre out of place
ROOM = 1.0  # m: nearer than this, a neighbour pushes it away


class Follower:
    period = 0.02

    def __init__(self, vehicle):
        self.place = None  # from the leader, as it stands at the start

    def __call__(self, now):
        position, leader = now.state.position, now.neighbours["leader"]
        if self.place is None:
            self.place = position - leader.position
        velocity = leader.velocity + GAIN * (leader.position + self.place - position)
        for neighbour in now.neighbours.values():
            away = position - neighbour.position
            distance = np.linalg.norm(away)
            velocity += 2 * GAIN * max(ROOM - distance, 0.0) * away / distance
        return Velocity(velocity)


if __name__ == "__main__":
    result = fly(vehicles=Path(__file__).with_suffix(".yaml"))
    for vehicle in result.vehicles:
        print(f"{vehicle.name}: {vehicle.outcome}, {100 * vehicle.tracking_rms:.1f} cm RMS")
