"""A policy that flies a mission."""

import copy
import math
import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from quadsim_ros import HookError, InputError, Rates, Setpoint, State, fly, load_vehicle

gymnasium = pytest.importorskip("gymnasium")
from policies import HOVER, RANDOMISED, TRACK, steer  # noqa: E402

from quadsim_ros.gym import as_controller  # noqa: E402


def now_of(env):
    """What a mission with the environment's target would tell a controller."""
    target, time = env.unwrapped._episodes._episodes[0]["target"], env.unwrapped.batch.time[0]

    def reference(times):
        assert times == pytest.approx(time + np.array([0.2, 0.4, 0.8]))
        return SimpleNamespace(position=target["ahead"])

    state = State(*(rows[0] for rows in vars(env.unwrapped.batch.state).values()))
    setpoint = Setpoint(target["position"], target["velocity"], None, None, target["yaw"], 0.0)
    return SimpleNamespace(
        armed=True, time=time, state=state, setpoint=setpoint, reference=reference
    )


@pytest.mark.parametrize("env_id", [HOVER, TRACK])
@pytest.mark.parametrize("action", ["rates", "rotors"])
def test_it_sees_and_commands_what_the_environment_does(env_id, action):
    keywords = {"action": action, "vehicle": "hexa", "world": {"gravity": 8.0}, "max_rate": 2.0}
    env, seen = gymnasium.make(env_id, period=0.012, **keywords), []

    def policy(observation):
        seen.append(observation)
        return 1.5 * np.sin(9.0 * observation[: env.action_space.shape[0]])

    controller = as_controller(policy, env_id, period=0.012, **keywords)(load_vehicle("hexa"))
    observation, _ = env.reset(seed=6)
    twin = copy.deepcopy(env.unwrapped.batch)
    for _ in range(20):
        command = controller(now_of(env))
        assert seen[-1].dtype == np.float32 and np.array_equal(seen[-1], observation)
        if isinstance(command, Rates):
            twin.step_rates(*command, controller.period)
        else:
            twin.step(command, controller.period)
        observation = env.step(policy(observation))[0]
        assert np.array_equal(twin.state.rotor_speeds, env.unwrapped.batch.state.rotor_speeds)


def test_it_takes_off_and_hovers_whatever_the_training_randomised():
    controller = as_controller(steer, HOVER, max_episode_steps=100, **RANDOMISED)
    result = fly("hover", duration=8, controller=controller)
    assert result.outcome == "completed"
    assert result.trace.position[-1] == pytest.approx([0, 0, 1.2], abs=0.02)


def test_it_follows_a_missions_heading_and_sees_its_way_ahead_and_lands():
    seen, log = [], []

    def policy(observation):
        seen.append(observation)
        return steer(observation)

    def watch(now):
        log.append(now)

    watch.period = 0.02
    steps = [
        {"takeoff": {"altitude": 1}},
        {"goto": {"position": [2, 1, 1], "yaw_deg": 120}},
        "land",
    ]
    result = fly({"steps": steps}, controller=as_controller(policy, TRACK), observers=[watch])
    assert result.outcome == "completed" and result.tracking_rms < 0.15
    assert Rotation.from_quat(log[-1].state.orientation).as_rotvec(degrees=True)[2] == (
        pytest.approx(120, abs=3)
    )
    armed = [now for now in log if now.armed]
    at = np.argmax([now.setpoint.velocity[0] for now in armed]) - 40
    way = Rotation.from_quat(armed[at].state.orientation).apply(seen[at][-3:])
    gone = armed[at + 40].setpoint.position - armed[at].setpoint.position
    assert gone[0] > 0.1 and way == pytest.approx(gone, abs=1e-3)


def test_a_bad_action_ends_the_flight_with_its_cause():
    controller = as_controller(lambda _: [0, 0, math.nan, 0], HOVER)
    with pytest.raises(HookError, match=r"at 0.000 s.*action\[2\]: nan"):
        fly("hover", duration=1, controller=controller)


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        (("policy.zip", HOVER), {}, "policy: expected a function"),
        ((steer, "Hover-v0"), {}, "allowed: quadsim_ros/Hover-v0, quadsim_ros/Track-v0"),
        ((steer, HOVER), {"actions": "rotors"}, 'did you mean "action"'),
    ],
)
def test_bad_arguments_are_refused(arguments, keywords, message):
    with pytest.raises(InputError, match=message):
        as_controller(*arguments, **keywords)


class Counting:
    """It has a memory, and stops steering once that is stale."""

    calls = 0

    def __call__(self, observation):
        self.calls += 1
        return steer(observation) if self.calls <= 101 else [0, 0, 0, -1]


def test_a_class_is_made_anew_for_each_flight_and_the_controller_pickles():
    controller = pickle.loads(pickle.dumps(as_controller(Counting, HOVER, num_envs=4)))
    controllers = controller, controller, as_controller(steer, HOVER)
    assert len({fly("hover", duration=2, controller=c).trace_sha256 for c in controllers}) == 1
