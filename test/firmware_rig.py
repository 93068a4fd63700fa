"""Our ground station and the stand-in's MAVLink side, in one process and with no physics."""

import numpy as np
from firmware_stand_in import PERIOD, Commander

from quadsim_ros.autopilots.tuning import by_name
from quadsim_ros.control.reference import GUIDANCE
from quadsim_ros.firmware.ground_station import GroundStation
from quadsim_ros.firmware.operator import FirmwareOperator
from quadsim_ros.formats.document import wrap
from quadsim_ros.simulation.setup.preflight import preflight
from quadsim_ros.specs.parameters import resolve_settings


def plan_for(kind, binary, mission, **parameters):
    """`__` in a keyword stands for a dot."""
    given = {"simulator.autopilot": kind, "simulator.firmware": str(binary)}
    given |= {"simulator.vehicle": "rp1_ideal", "mission.mission": str(mission)}
    given |= {name.replace("__", "."): value for name, value in parameters.items()}
    return preflight(resolve_settings(layers=[wrap(given, "test")]))


class Rig:
    """The vehicle is at the stand-in's setpoint, but for `push`. Its local frame is not ours."""

    def __init__(self, plan, **misbehaviour):
        job = plan.firmware
        self.station = GroundStation(job, np.zeros(1, GUIDANCE)[0])
        self.operator = FirmwareOperator(self.station)
        parameters = {name: float(value) for name, value in by_name(job.parameters).items()}
        port, kind = self.station.connection.port, job.simulator.autopilot
        self.firmware = Commander(kind, port, parameters | misbehaviour, (7.0, -3.0, 2.0))
        self.time, self.events, self.states, self.push = 0, [], [], np.zeros(3)

    @property
    def position(self):
        """East, north and up from the start."""
        north, east, down = self.firmware.setpoint
        return [east, north, -down]

    def told(self, kind):
        return [event.detail for event in self.events if event.kind == kind]

    def run(self, seconds=200.0, until=lambda: False):
        """It also stops at the end of the flight."""
        for _ in range(round(seconds / PERIOD)):
            if until() or self.station.guidance["finished"]:
                break
            self.firmware.step(self.firmware.setpoint + self.push, np.zeros(3))
            self.station.step(self.time)
            self.time += round(PERIOD * 1e9)
            self.events += self.station.take_events()
            self.states += [self.station.state] * (self.states[-1:] != [self.station.state])
        return self

    def close(self):
        self.station.connection.close()
        self.firmware.socket.close()
