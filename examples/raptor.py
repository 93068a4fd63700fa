"""RAPTOR, a small pretrained network that flies quadrotors with no tuning, from state to throttles.

pip install foundation-policy
python examples/raptor.py
quadsim fly demo --vehicle x500 --controller examples/raptor.py:Raptor --direct
"""

import foundation_policy
import numpy as np
from scipy.spatial.transform import Rotation

from quadsim_ros import Throttle

GRAVITY = 9.81
STEP = 0.01  # s: the network was trained at 100 Hz
# Its rotors in its order, by the signs of forward and left, and their spin.
ROTORS = [(1, -1, "ccw"), (-1, -1, "cw"), (-1, 1, "ccw"), (1, 1, "cw")]


def layout(vehicle):
    """The network's axes in the body frame, as rows, and the vehicle's rotors in its order.

    A plus, or an X whose rotors turn the other way, is its X with the nose elsewhere.
    """
    if len(vehicle.rotors) != 4:
        raise ValueError(f"RAPTOR flies four rotors, and {vehicle.name} has {len(vehicle.rotors)}")
    for nose in 0, 90, 45, -45:
        axes = Rotation.from_euler("z", -nose, degrees=True).as_matrix()
        found = [(*np.sign((axes @ r.position)[:2].round(6)), r.spin) for r in vehicle.rotors]
        if set(found) == set(ROTORS):
            return axes, [found.index(rotor) for rotor in ROTORS]
    raise ValueError("RAPTOR flies an X or a plus, in which neighbouring rotors turn opposite ways")


def setpoint_axes(setpoint):
    """Forward, left and up, as rows, of a vehicle that flies the setpoint with no error."""
    up = setpoint.acceleration + [0.0, 0.0, GRAVITY]
    left = np.cross(up, [np.cos(setpoint.yaw), np.sin(setpoint.yaw), 0.0])
    axes = np.array([np.cross(left, up), left, up])
    return axes / np.linalg.norm(axes, axis=1, keepdims=True)


class Raptor:
    def __init__(self, vehicle):
        self.axes, self.order = layout(vehicle)
        self.policy = foundation_policy.Raptor()
        self.action, self.step = np.zeros(4), -1

    def __call__(self, now):
        if now.period > STEP:
            raise ValueError(f"RAPTOR runs at 100 Hz; set simulator.tick to {STEP} or less")
        if not now.armed:
            self.policy.reset()
            self.action = np.zeros(4)
            return None
        # The default tick does not divide a `period` of 0.01, so it acts on each step's first tick.
        if (step := int(now.time / STEP + 1e-6)) > self.step:
            seen = self.observation(now.state, now.setpoint)
            self.action, self.step = self.policy.evaluate_step(seen[None])[0].clip(-1, 1), step
        throttles = np.empty(4)
        throttles[self.order] = (self.action + 1) / 2
        return Throttle(throttles)

    def observation(self, state, setpoint):
        """The network hovers at the origin, so it is shown the state in the setpoint's frame."""
        axes = self.axes @ setpoint_axes(setpoint)
        position = axes @ (state.position - setpoint.position)
        velocity = axes @ (state.velocity - setpoint.velocity)
        attitude = axes @ Rotation.from_quat(state.orientation).as_matrix() @ self.axes.T
        rates = self.axes @ state.body_rates - [0.0, 0.0, setpoint.yaw_rate]
        return np.concatenate([position, attitude.ravel(), velocity, rates, self.action])


if __name__ == "__main__":
    from quadsim_ros import fly

    for name in "crazyflie", "racer", "x500", "rp1":
        result = fly("demo", vehicle=name, controller=Raptor)
        rms, most = 100 * result.tracking_rms, 100 * result.tracking_max
        print(f"{name}: {result.outcome}, {rms:.1f} cm RMS, {most:.1f} cm at most")
