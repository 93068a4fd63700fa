"""Plant, mission and controller stepped tick by tick, as the nodes step them, but without ROS."""

import numpy as np
from scipy.spatial.transform import Rotation

from quadsim_ros.control.controller import Controller
from quadsim_ros.control.ground import LANDED
from quadsim_ros.formats.document import wrap
from quadsim_ros.mission.mission import Mission
from quadsim_ros.mission.operator import Operator
from quadsim_ros.sensors.readings import TruthReader
from quadsim_ros.sensors.truth import FEEDBACK
from quadsim_ros.simulation.score import Scorecard
from quadsim_ros.simulation.setup.preflight import preflight
from quadsim_ros.specs.parameters import resolve_settings

TICK = 4_000_000


class Rig:
    def __init__(self, mission="hover", parameters=None):
        plan = preflight(resolve_settings(layers=[wrap(parameters or {}, "test")]), mission)
        settings, scene = plan.settings, plan.scene
        self.vehicle, self.plant = scene.vehicle, scene.new_plant()
        ours = settings.simulator.autopilot == "builtin"
        self.mission = Mission(plan.programme, settings.mission, scene.vehicle, 9.81, 0.004, ours)
        self.scorecard = Scorecard(self.plant, settings.simulator)
        self.controller = Controller(scene.vehicle, 9.81, settings.controller, scene.timing)
        self.operator = Operator(self.mission, settings.mission.operator)
        self.arbiter, self.body = self.controller.arbiter, self.plant.record["body"]
        self.events = self.scorecard.events
        self._sensors, self._feedback = TruthReader(), np.zeros(1, FEEDBACK)

    def run(self, seconds, each_tick=lambda: None, motors_stand=False):
        """Returns position, velocity, body rates and rotor commands at every tick, by name."""
        rows = []
        for _ in range(round(seconds * 250)):
            if self.mission.guidance["finished"]:
                break
            time, readings = self.plant.time, self._sensors.read(self.plant)
            for part in FEEDBACK.names:
                self._feedback[part] = readings[part]
            if due := self.mission.is_due(time):
                self.mission.update(time, self._feedback)
            each_tick()
            command = self.controller.update(time, self._feedback, self.mission.records["guidance"])
            self.mission.hear_controller(self.arbiter.commander, self.arbiter.armed)
            if due:
                self.mission.record["watch"]["failed_rotors"] = self.controller.record["watch"][
                    "failed"
                ]
                phase = self.controller.record["ground"]["phase"]
                self.mission.record["controller_landed"] = phase == LANDED
            self.events += self.scorecard.explain(self.mission.track.finding)
            self.scorecard.observe(self.mission.records["guidance"])
            self.events += self.plant.update(
                time + TICK, np.zeros_like(command) if motors_stand else command
            )
            self.events += self.mission.take_events() + self.controller.take_events()
            names = ("position", "velocity", "rates", "orientation")
            rows.append(
                {n: self.body[n].copy() for n in names}
                | {"command": command["values"][0, :4].copy()}
            )
        return {name: np.array([row[name] for row in rows]) for name in rows[0]}

    @property
    def kinds(self):
        return [event.kind for event in self.events]

    @property
    def position(self):
        return self.body["position"].copy()

    @property
    def attitude(self):
        return Rotation.from_quat(self.body["orientation"]).as_euler("xyz")


def hovering(mission="hover", parameters=None):
    rig = Rig(mission, parameters)
    rig.run(4)
    return rig
