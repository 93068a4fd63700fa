"""A load on an elastic cord, as a force that the simulator knows nothing about.

python examples/slung_load.py
"""

import numpy as np
from scipy.spatial.transform import Rotation

GRAVITY = 9.81


class SlungLoad:
    mass, length = 0.2, 0.7  # kg, m
    stiffness, damping = 400.0, 4.0  # N/m, N s/m
    hook = np.array([0.0, 0.0, -0.03])  # m, in the body frame

    def __init__(self, vehicle):
        self.position, self.velocity, self.time = None, np.zeros(3), 0.0

    def __call__(self, time, state):
        attitude = Rotation.from_quat(state.orientation).as_matrix()
        hook = state.position + attitude @ self.hook
        if self.position is None:  # below the hook, or on the ground
            self.position = np.array([*hook[:2], max(hook[2] - self.length, 0.0)])
        span, self.time = time - self.time, time
        self.position += self.velocity * span

        cord = self.position - hook
        stretch, pull = np.linalg.norm(cord) - self.length, np.zeros(3)
        if stretch > 0.0:  # a cord only pulls
            along = cord / np.linalg.norm(cord)
            hook_velocity = state.velocity + attitude @ np.cross(state.body_rates, self.hook)
            parting = (self.velocity - hook_velocity) @ along
            pull = max(self.stiffness * stretch + self.damping * parting, 0.0) * along

        self.velocity -= (pull / self.mass + [0.0, 0.0, GRAVITY]) * span
        if self.position[2] <= 0.0 and self.velocity[2] < 0.0:
            self.position[2], self.velocity = 0.0, np.zeros(3)
        return pull, np.cross(self.hook, attitude.T @ pull)


if __name__ == "__main__":
    from quadsim_ros import fly

    for name, forces in ("alone", []), ("with the load", [SlungLoad]):
        result = fly("square", forces=forces)
        print(
            f"{name}: {result.outcome}, {100 * result.tracking_rms:.1f} cm RMS, "
            f"{result.energy_wh:.2f} Wh"
        )
