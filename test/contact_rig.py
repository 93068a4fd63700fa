"""Lets a vehicle fall, and tells its energy."""

import numpy as np


def off(simulator, duration):
    simulator.step(np.zeros(len(simulator.vehicle.rotors)), duration)
    return simulator.state


def energy(simulator):
    state, vehicle = simulator.state, simulator.vehicle
    kinetic = vehicle.mass * state.velocity @ state.velocity + vehicle.inertia @ state.body_rates**2
    return kinetic / 2 + vehicle.mass * 9.81 * state.position[2]
