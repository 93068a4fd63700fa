"""A linear-quadratic regulator from the state straight to the rotors' speeds.

python examples/lqr.py
quadsim fly figure8 --world windy --controller examples/lqr.py:Lqr
ros2 launch quadsim_ros full_stack.launch.py mission:=figure8 controller:=examples/lqr.py:Lqr
"""

import numpy as np
from scipy.linalg import expm, solve_discrete_are
from scipy.spatial.transform import Rotation

GRAVITY = 9.81
# Where each part starts in the error state. The last is what the rotors make, since they lag.
INTEGRAL, POSITION, VELOCITY, ANGLES, RATES, MADE, SIZE = 0, 3, 6, 9, 12, 15, 19
# Bryson's rule: the largest acceptable value of each error, and of each input.
ERRORS = np.repeat([0.06, 0.05, 0.3, 0.3, 3.0, np.inf], [3, 3, 3, 3, 3, 4])
INPUTS = np.array([3.0, 40.0, 40.0, 3.0])  # m/s^2 of thrust, and rad/s^2 about each axis


def hover_model(lag, period):
    """The error's step from one call to the next, about a hover that faces along x."""
    rates = np.zeros((SIZE + 4, SIZE + 4))
    for part in (INTEGRAL, POSITION, ANGLES):
        rates[part : part + 3, part + 3 : part + 6] = np.eye(3)
    rates[VELOCITY, ANGLES + 1], rates[VELOCITY + 1, ANGLES] = GRAVITY, -GRAVITY
    rates[VELOCITY + 2, MADE] = 1.0
    rates[RATES:MADE, MADE + 1 : SIZE] = np.eye(3)
    rates[MADE:SIZE, MADE:] = np.hstack([-np.eye(4), np.eye(4)]) / lag
    step = expm(rates * period)
    return step[:SIZE, :SIZE], step[:SIZE, SIZE:]


class Lqr:
    period = 0.008

    def __init__(self, vehicle):
        self.kf = np.array([rotor.kf for rotor in vehicle.rotors])
        # From each rotor's thrust to the thrust per mass and the angular accelerations.
        self.effect = vehicle.effectiveness / np.array([vehicle.mass, *vehicle.inertia])[:, None]
        self.mixer = np.linalg.pinv(self.effect)
        a, b = hover_model(max(vehicle.rotors[0].lags), self.period)
        q, r = np.diag(ERRORS**-2), np.diag(INPUTS**-2)
        cost = solve_discrete_are(a, b, q, r)
        self.gain = np.linalg.solve(r + b.T @ cost @ b, b.T @ cost @ a)
        self.integral, self.ramp = np.zeros(3), 0.0

    def __call__(self, now):
        if not now.armed:
            self.integral[:] = self.ramp = 0.0
            return None
        state, setpoint = now.state, now.setpoint
        # The attitude and the thrust that would fly the path in still air, with no error.
        force = setpoint.acceleration + [0.0, 0.0, GRAVITY]
        up = force / np.linalg.norm(force)
        left = np.cross(up, [np.cos(setpoint.yaw), np.sin(setpoint.yaw), 0.0])
        left /= np.linalg.norm(left)
        axes = np.array([np.cross(left, up), left, up])
        wanted = np.array([np.linalg.norm(force), 0.0, 0.0, 0.0])

        offset = np.clip(state.position - setpoint.position, -0.5, 0.5)
        self.integral += offset * now.period
        turn = Rotation.from_matrix(axes) * Rotation.from_quat(state.orientation)
        error = np.concatenate(
            [
                axes @ self.integral,
                axes @ offset,
                axes @ (state.velocity - setpoint.velocity),
                turn.as_rotvec(),
                state.body_rates - [0.0, 0.0, setpoint.yaw_rate],
                self.effect @ (self.kf * state.rotor_speeds**2) - wanted,
            ]
        )
        thrusts = self.mixer @ (wanted - self.gain @ error)
        # The mission waits half a second after arming, so the rotors need not start with a jolt.
        self.ramp = min(self.ramp + now.period / 0.5, 1.0)
        return self.ramp * np.sqrt(np.maximum(thrusts, 0.0) / self.kf)


if __name__ == "__main__":
    from quadsim_ros import fly

    for name, controller in ("built-in", None), ("LQR", Lqr):
        result = fly("figure8", world="windy", controller=controller)
        print(f"{name}: {result.outcome}, {100 * result.tracking_rms:.1f} cm RMS")
