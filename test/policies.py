"""What the tests of the Gymnasium environments share."""

import numpy as np

import quadsim_ros.gym  # noqa: F401

HOVER, TRACK = "quadsim_ros/Hover-v0", "quadsim_ros/Track-v0"
SCALES = ("mass_scale", "inertia_scale", "thrust_scale", "lag_scale")
NOISES = ("position_noise", "velocity_noise", "attitude_noise", "rate_noise")
RANDOMISED = {
    "world": "windy",
    "wind_speed": (0, 5),
    "command_delay": (0, 0.02),
    **dict.fromkeys(SCALES, (0.8, 1.2)),
    **dict.fromkeys(NOISES, (0.0, 0.02)),
}


def steer(observation):
    """A PD controller as a policy for `action="rates"`."""
    error, velocity_error, east, _, up = observation[:15].reshape(5, 3)
    forward, left, thrust = 6.0 * error + 4.5 * velocity_error + 9.81 * up
    return np.array([-0.25 * left, 0.25 * forward, 0.5 * east[1], thrust / 9.81 - 1.0])
