"""How ArduCopter's SITL build is started and commanded."""

from pathlib import Path

from quadsim_ros.autopilots import ardupilot_setup
from quadsim_ros.autopilots.ardupilot_link import ArdupilotLink
from quadsim_ros.autopilots.link import Link, Listeners
from quadsim_ros.autopilots.navigation import OUTSIDE_DELAY
from quadsim_ros.autopilots.tuning import Parameters
from quadsim_ros.firmware.dialect import Dialect, Launch, Mode
from quadsim_ros.specs.settings import LinkSettings
from quadsim_ros.specs.vehicle import Vehicle

_START_TIME = 1735689600  # 2025-01-01: its GNSS would otherwise tell the wall's time
_OTHER_PORTS = (0, 1, 5, 6, 7, 8)  # serial ports that it may serve over TCP


class Ardupilot(Dialect):
    """Our ground station is on its SERIAL2, which leaves TCP 5760 and 5762 to others."""

    name = ardupilot_setup.NAME
    usual_binary = "build/sitl/bin/arducopter"
    logs = "logs/*.BIN"
    modes = {"mission": (3, 0), "guided": (4, 0), "land": (9, 0)}  # noqa: RUF012
    messages = ("POSITION_TARGET_GLOBAL_INT", "NAV_CONTROLLER_OUTPUT")
    pose_delay = "VISO_DELAY_MS"
    earth_radius = 6378100.0
    has_own_gnss = starts_with_home = takes_zero_for_here = link_sets_origin = True
    turns_by_condition = takes_off_by_command = True
    # It may arm in AUTO, and take off without a pilot who raises the throttle.
    for_missions: Parameters = {("AUTO_OPTIONS",): 3}  # noqa: RUF012
    for_steps: Parameters = {("WP_YAW_BEHAVIOR",): 0}  # noqa: RUF012

    def open_link(self, settings: LinkSettings, listeners: Listeners) -> Link:
        """For its JSON back end."""
        return ArdupilotLink(settings, listeners)

    def parameters(self, vehicle: Vehicle, gravity: float) -> Parameters:
        """Those that a bare bridge prints."""
        return ardupilot_setup.parameters(vehicle, gravity)

    def prepare(self, launch: Launch, folder: Path) -> tuple[list[str], dict[str, str]]:
        """The parameters are its defaults, so that a ground station can still change them."""
        values = ({"LOG_BACKEND_TYPE": "0"} if launch.is_alone else {}) | launch.parameters
        if takes_pose := float(values.get("VISO_TYPE", 0)):  # the user may have set it
            needed = ardupilot_setup.FOR_POSE_PORT | {self.pose_delay: round(1000 * OUTSIDE_DELAY)}
            values = {name: str(value) for name, value in needed.items()} | values
        (folder / "vehicle.parm").write_text("".join(f"{k} {v}\n" for k, v in values.items()))
        # By default it would wait at the first of these for a ground station.
        serial = dict.fromkeys(_OTHER_PORTS, "none") if launch.is_alone else {0: "tcp:0"}
        serial[2] = f"udpclient:127.0.0.1:{launch.station_port}"
        if takes_pose:
            serial[ardupilot_setup.POSE_PORT] = f"udpclient:127.0.0.1:{launch.link_port}"
        options = {
            **{"model": "JSON:127.0.0.1", "sim-port-out": launch.link_port},
            **{"instance": launch.instance, "home": ardupilot_setup.home_of(launch.origin)},
            **{"defaults": "vehicle.parm", "speedup": ardupilot_setup.UNPACED},
            "start-time": _START_TIME,
            **{f"serial{port}": device for port, device in serial.items()},
        }
        return [str(launch.binary), *(f"--{key}={value}" for key, value in options.items())], {}

    def mode_name(self, custom_mode: int) -> str:
        """As Mission Planner calls it."""
        from pymavlink.dialects.v20.ardupilotmega import enums

        known = enums["COPTER_MODE"].get(custom_mode)
        return known.name.removeprefix("COPTER_MODE_") if known else f"mode {custom_mode}"

    def custom_mode(self, mode: Mode) -> int:
        """It has no sub-modes."""
        return self.modes[mode][0]
