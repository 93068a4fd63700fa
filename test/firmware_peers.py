"""Stand-ins for PX4 and ArduPilot. They import nothing of ours, and know only the wire."""

import json
import math
import select
import socket
import struct

import numpy as np
from harness import PATIENCE
from pymavlink.dialects.v20 import common as mavlink
from scipy.spatial.transform import Rotation

DOWN = np.array([0.0, 0.0, 1.0])
# Both firmwares' quad X: forward, right, and the yaw torque to the right, per newton of RP-1.
_QUAD_X = [(0.078, 0.078, 0.016), (-0.078, -0.078, 0.016)]
_QUAD_X += [(0.078, -0.078, -0.016), (-0.078, 0.078, -0.016)]
_MIXER = np.linalg.inv(np.array([[1, -right, ahead, yaw] for ahead, right, yaw in _QUAD_X]).T)


def steer(goal, heading, position, velocity, attitude, rates):
    """RP-1's throttles, from a state in north, east, down; `attitude` is a matrix."""
    force = 9 * (goal - position) - 5.5 * velocity - 9.81 * DOWN
    force[:2], force[2] = np.clip(force[:2], -4, 4), min(force[2], -4)
    down = -force / np.linalg.norm(force)
    right = np.cross(down, [math.cos(heading), math.sin(heading), 0])
    right /= np.linalg.norm(right)
    turn = attitude.T @ np.column_stack([np.cross(right, down), right, down])
    error = np.array([turn[2, 1] - turn[1, 2], turn[0, 2] - turn[2, 0], turn[1, 0] - turn[0, 1]])
    torque = np.array([0.3, 0.3, 0.04]) * error - np.array([0.07, 0.07, 0.04]) * rates
    thrusts = _MIXER @ [-force @ attitude[:, 2], *torque]
    return np.sqrt(np.clip(thrusts / 12, 0, 1))


class Px4:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._mavlink, self._unread = mavlink.MAVLink(None), []
        self.latest, self._attitude = {}, None
        self.socket.sendall(
            mavlink.MAVLink_heartbeat_message(0, 12, 0, 0, 0, 3).pack(self._mavlink)
        )

    def sense(self):
        """Everything up to the next HIL_SENSOR, by kind."""
        news = {}
        while "HIL_SENSOR" not in news:
            while not self._unread:
                data = self.socket.recv(4096)
                assert data, "the bridge has hung up"
                self._unread = self._mavlink.parse_buffer(data) or []
            message = self._unread.pop(0)
            news[message.get_type()] = message
        self.latest |= news
        return news

    @property
    def is_behind(self):
        return bool(self._unread or select.select([self.socket], [], [], 0)[0])

    def packet(self, throttles=(), armed=True, lockstep=True):
        controls = [*throttles, *[0.0] * (16 - len(throttles))]
        message = mavlink.MAVLink_hil_actuator_controls_message
        return message(0, controls, 129 if armed else 1, int(lockstep)).pack(self._mavlink)

    def command(self, *arguments, **options):
        self.socket.sendall(self.packet(*arguments, **options))

    def fly(self, goal, heading, seconds):
        """On the sensors, never on the ground truth."""
        for _ in range(round(seconds * 250)):
            state = self.navigate(self.sense())
            self.command(steer(np.array(goal), heading, *state))

    def navigate(self, news):
        """The position, velocity, attitude and rates, as `steer` takes them."""
        imu = news["HIL_SENSOR"]
        force = np.array([imu.xacc, imu.yacc, imu.zacc])
        rates = np.array([imu.xgyro, imu.ygyro, imu.zgyro])
        if self._attitude is None:
            down = -force / np.linalg.norm(force)
            east = np.cross(down, [imu.xmag, imu.ymag, imu.zmag])
            east /= np.linalg.norm(east)
            declination = Rotation.from_euler("z", math.atan2(0.8, 19.2)).as_matrix()
            self._attitude = declination @ np.array([np.cross(east, down), east, down])
            self._position, self._velocity = np.zeros(3), np.zeros(3)
            self._home, self._ground_pressure = news["HIL_GPS"], imu.abs_pressure
        self._attitude = self._attitude @ Rotation.from_rotvec(rates * 0.004).as_matrix()
        self._velocity += (self._attitude @ force + 9.81 * DOWN) * 0.004
        self._position += self._velocity * 0.004
        if fix := news.get("HIL_GPS"):
            degrees = np.array([fix.lat - self._home.lat, fix.lon - self._home.lon]) * 1e-7
            self._position[:2] = degrees * [111_267, 68_678]  # m per degree, at 52 north
            self._velocity = np.array([fix.vn, fix.ve, fix.vd]) / 100
        if imu.fields_updated & 0x1A00 == 0x1A00:
            depth = (imu.abs_pressure - self._ground_pressure) / 0.1201
            self._position[2] += 0.3 * (depth - self._position[2])
        return self._position, self._velocity, self._attitude, rates


class Ardupilot:
    def __init__(self, port):
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.settimeout(PATIENCE)
        self.socket.connect(("127.0.0.1", port))
        self.count, self.state = 0, None

    def send(self, pulses=(), channels=16):
        magic, pulses = {16: 18458, 32: 29569}[channels], [*pulses, *[0] * (channels - len(pulses))]
        self.socket.send(struct.pack(f"<HHI{channels}H", magic, 1200, self.count, *pulses))

    def receive(self):
        self.text = self.socket.recv(4096).decode()
        self.state = json.loads(self.text)
        return self.state

    def open_serial_port(self):
        """A socket that has sent a heartbeat to the bridge, as the port of the pose does."""
        port = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        port.settimeout(PATIENCE)
        port.connect(self.socket.getpeername())
        port.send(b"0 ")
        port.send(mavlink.MAVLink_heartbeat_message(2, 3, 0, 0, 0, 3).pack(mavlink.MAVLink(None)))
        return port

    def step(self, pulses=()):
        self.send(pulses)
        self.count += 1
        return self.receive()

    def fly(self, goal, heading, seconds):
        for _ in range(round(seconds * 250)):
            state = self.state or self.step()
            w, x, y, z = state["quaternion"]
            attitude = Rotation.from_quat([x, y, z, w]).as_matrix()
            motion = np.array(state["position"]), np.array(state["velocity"])
            throttles = steer(np.array(goal), heading, *motion, attitude, state["imu"]["gyro"])
            for _ in range(4):  # frames of 1 ms
                self.step([round(1000 + 1000 * throttle) for throttle in throttles])
