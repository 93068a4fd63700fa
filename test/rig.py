"""A vehicle whose mission and controller are stepped as their nodes step them, but without ROS."""

import numpy as np
from scipy.spatial.transform import Rotation

from quadsim_ros.control.controller import Controller
from quadsim_ros.formats.document import wrap
from quadsim_ros.mission.mission import Mission
from quadsim_ros.mission.operator import Operator
from quadsim_ros.physics.readings import read_battery
from quadsim_ros.simulation.setup.preflight import platforms_for, preflight
from quadsim_ros.simulation.simulation import Simulation
from quadsim_ros.simulation.tick import ESTIMATING, INTEGRATING, report_to_mission
from quadsim_ros.simulation.vehicle import ScoredVehicle
from quadsim_ros.specs.parameters import resolve_settings

TICK = 4_000_000


class Rig:
    def __init__(self, mission="hover", parameters=None):
        plan = preflight(resolve_settings(layers=[wrap(parameters or {}, "test")]), mission)
        settings, scene = plan.settings, plan.scene
        simulation = Simulation(scene.world, 0.004)
        self.vehicle, self.plant = scene.vehicle, ScoredVehicle(simulation, 0, scene)
        data = simulation.data
        self.mission = Mission(
            plan.programme,
            settings.mission,
            scene.vehicle,
            9.81,
            0.004,
            scene.flown_by,
            (data.guides, data.guidance),
            platforms_for(plan.programme, scene),
        )
        self.scorecard, self.state = self.plant.scorecard, self.plant.plant.state
        self.controller = Controller(scene.vehicle, 9.81, settings.controller, scene.timing)
        self.operator = Operator(self.mission, settings.mission.operator)
        self.arbiter, self.body = self.controller.arbiter, self.state["body"]
        self.events, self._feedback = self.scorecard.events, data.feedback

    def run(self, seconds, each_tick=lambda: None, motors_stand=False):
        """Returns position, velocity, body rates and rotor commands at every tick, by name."""
        rows, plant, mission, controller = [], self.plant, self.mission, self.controller
        for _ in range(round(seconds * 250)):
            if mission.guidance["finished"]:
                break
            plant.run(ESTIMATING)
            if mission.is_due(plant.time):
                read_battery(plant.plant, self._feedback[0]["battery"])
                mission.update(plant.time, self._feedback)
            each_tick()
            command = controller.update(plant.time, self._feedback, mission.output)[0]
            arbiter = self.arbiter
            mission.hear_controller(arbiter.commander, arbiter.armed, arbiter.outside_activity)
            report_to_mission(controller.record, mission.record, mission.guidance)
            self.events += self.scorecard.explain(mission.track.finding)
            plant.score()
            plant.command["throttle"] = command["throttle"]
            plant.command["values"] = 0.0 if motors_stand else command["values"]
            plant.run(INTEGRATING)
            self.events += plant.take_events() + mission.take_events() + controller.take_events()
            rows.append(self.body.tobytes() + command["values"][:4].tobytes())
        columns = np.hsplit(np.frombuffer(b"".join(rows)).reshape(len(rows), -1), [3, 6, 10, 13])
        return dict(zip((*self.body.dtype.names, "command"), columns, strict=True))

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
