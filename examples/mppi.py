"""Model predictive path integral control (MPPI), with a Batch as its model.

python examples/mppi.py
quadsim fly demo --world examples/pole_world.yaml --controller examples/mppi.py:Mppi --direct

At each call it copies the vehicle's state into every row of the batch, flies each row ahead with
other accelerations, and takes their mean, weighted towards those that cost least. So it leaves
the mission's path where that leads into a pole.
"""

from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from quadsim_ros import Attitude, Batch, Velocity

WORLD = Path(__file__).with_name("pole_world.yaml")
GRAVITY = np.array([0.0, 0.0, 9.81])
ROLLOUTS, STEPS = 128, 12  # each step is one period
NOISE = np.geomspace(0.05, 3.0, ROLLOUTS)  # m/s^2: some rollouts refine the plan, others leave it
TEMPERATURE = 0.02  # a rollout that costs this much more has 1/e of the weight
MARGIN = 0.25  # m between a pole and the rotors' tips


def attitude(acceleration, yaw):
    """The orientation and the thrust that give an acceleration, or each row of them."""
    force = Rotation.from_euler("z", -yaw).apply(acceleration + GRAVITY)
    thrust = np.linalg.norm(force, axis=-1)
    roll, pitch = -np.arcsin(force[..., 1] / thrust), np.arctan2(force[..., 0], force[..., 2])
    angles = np.stack([np.full_like(roll, yaw), pitch, roll], axis=-1)
    return Attitude(Rotation.from_euler("ZYX", angles).as_quat(), thrust)


class Mppi:
    period = 0.1

    def __init__(self, vehicle, world=WORLD, seed=0):
        self.batch = Batch(vehicle, ROLLOUTS, world=world, tick=0.01, physics_step=0.005, threads=1)
        self.poles = [each for each in self.batch.world.obstacles if each.shape == "cylinder"]
        self.reach = max(np.linalg.norm(r.position) + r.diameter / 2 for r in vehicle.rotors)
        self.random = np.random.default_rng(seed)
        self.plan = np.zeros((STEPS, 3))  # what it adds to the reference's acceleration

    def __call__(self, now):
        if not now.armed:
            self.plan[:] = 0.0
            return None
        if now.setpoint.position[2] < 0:  # a landing ends, and the ground stops every rollout alike
            return Velocity(now.setpoint.velocity)
        reference = now.reference(now.time + self.period * np.arange(1, STEPS + 1))
        noise = gaussian_filter1d(self.random.normal(size=(STEPS, ROLLOUTS, 3)), 1.5, axis=0)
        plans = self.plan[:, None] + noise * NOISE[:, None]
        costs = self.roll_out(now, reference, plans)
        weights = np.exp((costs.min() - costs) / TEMPERATURE)
        best = np.average(plans, axis=1, weights=weights)
        self.plan = np.vstack([best[1:], best[-1]])
        return attitude(reference.acceleration[0] + best[0], reference.yaw[0])

    def roll_out(self, now, reference, plans):
        """The cost of each plan, flown from the present state."""
        state, batch = now.state, self.batch
        batch.reset(
            state=state,
            position=np.maximum(state.position, [-np.inf, -np.inf, 0]),  # an estimate may be below
            charge=now.power.charge,
            seed=np.zeros(ROLLOUTS, int),  # the same gusts for all, or luck would rank them
        )
        costs = 0.01 * (np.diff(plans, axis=0) ** 2).sum(axis=(0, 2))
        for step, added in enumerate(plans):
            command = attitude(reference.acceleration[step] + added, reference.yaw[step])
            batch.step_attitude(*command, self.period)
            state = batch.state
            costs += ((state.position - reference.position[step]) ** 2).sum(axis=1)
            costs += 0.05 * ((state.velocity - reference.velocity[step]) ** 2).sum(axis=1)
            for pole in self.poles:
                apart = np.linalg.norm((state.position - pole.position)[:, :2], axis=1)
                costs += 100 * np.maximum(pole.radius + self.reach + MARGIN - apart, 0) ** 2
        return costs + 100 * batch.crashed


if __name__ == "__main__":
    from quadsim_ros import fly

    for name, controller in ("built-in", None), ("MPPI", Mppi):
        result = fly("demo", world=WORLD, controller=controller)
        rms, hits = 100 * result.tracking_rms, [e for e in result.events if e.kind == "collision"]
        print(f"{name}: {result.outcome}, {rms:.1f} cm RMS, {len(hits)} collisions")
