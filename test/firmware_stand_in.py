"""A stand-in for the SITL binaries, as a ground station sees them. It imports nothing of ours.

`Commander` is its MAVLink side. As a program it also takes either firmware's command line, and
flies RP-1 over that firmware's bridge. Its parameters STANDIN_* make it misbehave.
"""

import contextlib
import math
import os
import re
import socket
import sys
from pathlib import Path

import numpy as np
from firmware_peers import Ardupilot, Px4, steer
from pymavlink.dialects.v20 import common as mavlink
from scipy.spatial.transform import Rotation

MODES = {
    "px4": {"hold": 3 << 24 | 4 << 16, "mission": 4 << 24 | 4 << 16, "guided": 6 << 16},
    "ardupilot": {"hold": 0, "mission": 3, "guided": 4, "land": 9},
}
MODES["px4"]["land"] = 6 << 24 | 4 << 16
UNSUPPORTED = {"px4": (18, 82, 115), "ardupilot": (530,)}
# Metres in a degree north and east, at 52 north: on WGS-84, and on ArduPilot's sphere.
DEGREE = {"px4": (111_267, 68_678), "ardupilot": (111_319, 68_535)}
PERIOD, SPEED = 0.02, 3.0


class Commander:
    """All is in north, east and down from its start. It sends only what it is asked for."""

    def __init__(self, kind, port, parameters, local_origin=(0.0, 0.0, 0.0)):
        self.kind, self.parameters, self._local = kind, parameters, np.array(local_origin)
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.connect(("127.0.0.1", port))
        self.socket.setblocking(False)
        self.mavlink = mavlink.MAVLink(self, 7, 1)
        self.time, self.heard, self.items, self.visited = 0.0, [], [], []
        self.mode, self.armed, self.is_landed, self.is_failsafe = "hold", False, True, False
        self.setpoint, self.heading = np.zeros(3), math.pi / 2
        self.loses = lambda packet: False
        self._streams, self._count, self._index = set(), 0, 0
        self._goal, self._velocity = np.zeros(3), None

    def write(self, packet):
        if not self.loses(packet):
            with contextlib.suppress(ConnectionError):
                self.socket.send(packet)

    def say(self, text, severity=mavlink.MAV_SEVERITY_CRITICAL):
        parts = [text[start : start + 50] for start in range(0, len(text) + 1, 50)]
        for number, part in enumerate(parts):
            self.mavlink.statustext_send(severity, part.encode(), 0, number)  # PX4's first id

    def step(self, position, velocity):
        """Once a PERIOD."""
        self.time += PERIOD
        with contextlib.suppress(BlockingIOError, ConnectionError):
            while True:
                for message in self.mavlink.parse_buffer(self.socket.recv(4096)) or ():
                    self.heard.append(message)
                    getattr(self, f"_on_{message.get_type().lower()}", id)(message)
        if self.armed and not self.parameters.get("STANDIN_STUCK"):
            self._guide(position)
        self._tell(position, velocity)

    @property
    def _is_ready(self):
        return self.time >= self.parameters.get("STANDIN_READY", 0.1)

    def _guide(self, position):
        is_landing = self.mode == "land"
        if self.mode == "mission" and self._index < len(self.items):
            is_landing = self._follow_item(position)
        elif self._velocity is not None:
            self._goal = self.setpoint + self._velocity * PERIOD
        if is_landing:
            self._goal = np.array([*self._goal[:2], 1.0])
        way = self._goal - self.setpoint
        pace = SPEED / 3 if is_landing and position[2] > -1 else SPEED
        self.setpoint = self.setpoint + way * min(pace * PERIOD / (np.linalg.norm(way) or 1), 1)
        self.is_landed &= position[2] > -0.1
        if is_landing and position[2] > -0.03:
            self.armed, self.is_landed, self._index = False, True, 0
            self.setpoint = self._goal = np.array([*position[:2], 0.0])

    def _follow_item(self, position):
        item = self.items[self._index]
        if item.command in (16, 17, 22):
            place = np.array([item.x / 1e7 - 52, item.y / 1e7 - 4]) * DEGREE[self.kind]
            self._goal = np.array([*(place if item.x else self._goal[:2]), -item.z])
        if item.command in (17, 20, 21) or np.linalg.norm(self._goal - position) > 0.15:
            return item.command in (20, 21)
        self.visited.append(self._index)
        self.mavlink.mission_item_reached_send(self._index)
        self._index += 1
        return False

    def _tell(self, position, velocity):
        send, ms, local = self.mavlink, round(self.time * 1000), position + self._local
        state = mavlink.MAV_STATE_CRITICAL if self.is_failsafe else mavlink.MAV_STATE_ACTIVE
        send.heartbeat_send(2, 3, 1 | 128 * self.armed, MODES[self.kind][self.mode], state)
        degrees, goal = (
            np.rint(1e7 * ((52, 4) + place[:2] / DEGREE[self.kind])).astype(int).tolist()
            for place in (position, self._goal)
        )
        error, health = self.setpoint - position, mavlink.MAV_SYS_STATUS_PREARM_CHECK
        streams = {
            "sys_status": (0, 0, health * self._is_ready, *[0] * 10),
            "extended_sys_state": (0, 1 if self.is_landed else 2),
            "mission_current": (self._index,),
            "home_position": (*degrees, 0, 0, 0, 0, [1, 0, 0, 0], 0, 0, 0),
            "global_position_int": (ms, *degrees, *[0] * 6),
            "local_position_ned": (ms, *local, *velocity),
            "attitude": (ms, 0, 0, self.heading, 0, 0, 0),
            "position_target_local_ned": (
                ms,
                1,
                0,
                *(self.setpoint + self._local),
                *[math.nan] * 8,
            ),
            "position_target_global_int": (ms, 0, 0, *goal, *[0] * 9),
            "nav_controller_output": (0, 0, 90, 0, 0, -error[2], 0, math.hypot(*error[:2])),
        }
        if self.parameters.get("STANDIN_LOST"):
            del streams["home_position"]
        for name, fields in streams.items():
            if getattr(mavlink, f"MAVLINK_MSG_ID_{name.upper()}") in self._streams:
                getattr(send, f"{name}_send")(*fields)

    def _on_command_long(self, message):
        is_accepted = True
        if message.command == mavlink.MAV_CMD_SET_MESSAGE_INTERVAL:
            self._streams.add(message.param1)
        elif message.command == mavlink.MAV_CMD_DO_SET_MODE:
            main, sub = int(message.param2), int(message.param3)
            wanted = sub << 24 | main << 16 if self.kind == "px4" else main
            mode = next(name for name, number in MODES[self.kind].items() if number == wanted)
            has_stream = any("POSITION_TARGET" in each.get_type() for each in self.heard[-5:])
            if is_accepted := (mode, self.kind) != ("guided", "px4") or has_stream:
                self.mode, self._velocity = mode, None
        elif message.command == mavlink.MAV_CMD_COMPONENT_ARM_DISARM:
            assert not (message.param1 and message.param2), "the checks were bypassed"
            is_accepted = not (message.param1 and self.parameters.get("STANDIN_NO_ARM"))
            self.armed = is_accepted and bool(message.param1)
            if not is_accepted:
                self.say("Arm: the stand-in has been told to refuse, and so it does as it is told")
        elif message.command == mavlink.MAV_CMD_NAV_TAKEOFF:
            self._goal = self.setpoint - (0, 0, message.param7)
        self.mavlink.command_ack_send(message.command, 0 if is_accepted else 4)

    def _on_set_position_target_local_ned(self, message):
        if self.mode != "guided" or (self.kind == "ardupilot" and self.is_landed):
            return
        if message.type_mask & 1:
            self._velocity = np.array([message.vx, message.vy, message.vz])
            self.heading += message.yaw_rate * PERIOD
        else:
            self._goal = np.array([message.x, message.y, message.z]) - self._local
            self._velocity, self.heading = None, message.yaw

    def _on_param_request_read(self, message):
        name = message.param_id
        if name in self.parameters and not name.startswith(("NO_SUCH", "SENS_", "SIM_GPS_")):
            self.mavlink.param_value_send(name.encode(), self.parameters[name], 9, 1, 0)

    def _on_mission_count(self, message):
        self.items, self._count, self._index = [], message.count, int(self.kind == "ardupilot")
        self.mavlink.mission_request_int_send(0, 0, 0)

    def _on_mission_item_int(self, item):
        if item.command in UNSUPPORTED[self.kind]:
            return self.mavlink.mission_ack_send(0, 0, mavlink.MAV_MISSION_UNSUPPORTED)
        self.items += [item] * (item.seq == len(self.items))
        if len(self.items) < self._count:
            return self.mavlink.mission_request_int_send(0, 0, len(self.items))
        return self.mavlink.mission_ack_send(0, 0, mavlink.MAV_MISSION_ACCEPTED)


def install(folder, kind):
    """Lays the stand-in out as that firmware's build. Returns the binary."""
    (folder / "bin").mkdir(parents=True)
    if kind == "px4":
        (folder / "etc/init.d-posix/airframes").mkdir(parents=True)
        (folder / "etc/init.d-posix/rcS").touch()
    binary = folder / "bin" / "stand_in"
    binary.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{__file__}" "$@"\n')
    binary.chmod(0o755)
    return binary


def _as_px4(arguments):
    airframes = Path(arguments[arguments.index("-s") + 1]).parent / "airframes"
    text = "".join(p.read_text() for p in airframes.glob(f"{os.environ['PX4_SYS_AUTOSTART']}_*"))
    parameters = {name: float(value) for name, value in re.findall(r"param set (\S+) (\S+)", text)}
    commander = Commander("px4", int(re.search(r" -o (\d+)", text)[1]), parameters)
    Path("log/today").mkdir(parents=True)
    Path("log/today/flight.ulg").write_text(text)
    peer = Px4(4560 + int(arguments[arguments.index("-i") + 1]))

    def exchange(throttles):
        if throttles is not None:
            peer.command(throttles)
        state = peer.navigate(peer.sense())
        while peer.is_behind:  # ticks flow freely until its first answer
            state = peer.navigate(peer.sense())
        return state

    return commander, exchange


def _as_ardupilot(arguments):
    options = dict(argument[2:].split("=", 1) for argument in arguments)
    text = Path(options["defaults"]).read_text()
    parameters = {name: float(value) for name, value in map(str.split, text.splitlines())}
    commander = Commander("ardupilot", int(options["serial2"].rpartition(":")[2]), parameters)
    Path("logs").mkdir()
    Path("logs/00000001.BIN").write_text(text)
    peer = Ardupilot(int(options["sim-port-out"]))

    def exchange(throttles):
        for _ in range(4):
            state = peer.step(
                [] if throttles is None else np.rint(1000 + 1000 * throttles).astype(int)
            )
        attitude = Rotation.from_quat(np.roll(state["quaternion"], -1)).as_matrix()
        return (
            np.array(state["position"]),
            np.array(state["velocity"]),
            attitude,
            state["imu"]["gyro"],
        )

    return commander, exchange


def main(arguments):
    commander, exchange = (_as_px4 if "-s" in arguments else _as_ardupilot)(arguments)
    print("the stand-in runs", flush=True)
    state = exchange(None)
    while commander.time < commander.parameters.get("STANDIN_EXIT", math.inf):
        commander.step(*state[:2])
        for _ in range(5):
            throttles = steer(commander.setpoint, commander.heading, *state)
            state = exchange(throttles * commander.armed)
    sys.exit("the stand-in gives up")


if __name__ == "__main__":
    main(sys.argv[1:])
