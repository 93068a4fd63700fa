"""How PX4's SITL build is started and commanded."""

import fcntl
import shutil
from pathlib import Path

from quadsim_ros.autopilots import px4_setup
from quadsim_ros.autopilots.link import Link, Listeners
from quadsim_ros.autopilots.tuning import Parameters
from quadsim_ros.firmware.dialect import Dialect, Launch, Mode
from quadsim_ros.specs.settings import LinkSettings
from quadsim_ros.specs.vehicle import Vehicle

_AIRFRAME = 22999  # the last of the numbers that PX4 leaves to its users
_STARTUP = "etc/init.d-posix/rcS"
_STATION_PORT = 19570  # its end of our ground station's link, plus the instance
_MAIN_MODES = ("", "manual", "altitude", "position", "auto", "acro", "offboard", "stabilized")
_AUTO_MODES = ("", "ready", "takeoff", "hold", "mission", "return", "land")


class Px4(Dialect):
    """It runs on a copy of its start-up scripts, to which our airframe is added."""

    name = px4_setup.NAME
    usual_binary = "build/px4_sitl_default/bin/px4"
    logs = "**/log/*/*.ulg"
    modes = {"mission": (4, 4), "guided": (6, 0), "land": (4, 6)}  # noqa: RUF012
    messages = ("POSITION_TARGET_LOCAL_NED",)
    pose_delay = "EKF2_EV_DELAY"
    earth_radius = 6371000.0
    has_own_gnss = starts_with_home = takes_zero_for_here = link_sets_origin = False
    turns_by_condition = takes_off_by_command = False
    rejection = "Mission rejected"
    turns_above = 1.5
    for_missions: Parameters = {}  # noqa: RUF012
    for_steps: Parameters = {  # noqa: RUF012
        ("NAV_ACC_RAD",): 0.3,
        ("NAV_MC_ALT_RAD",): 0.2,
        ("MIS_TAKEOFF_ALT",): 0.0,  # the least, up to 1.14
    }

    def open_link(self, settings: LinkSettings, listeners: Listeners) -> Link:
        """It needs pymavlink."""
        from quadsim_ros.autopilots.px4_link import Px4Link

        return Px4Link(settings, listeners)

    def parameters(self, vehicle: Vehicle, gravity: float) -> Parameters:
        """Those that a bare bridge prints."""
        return px4_setup.parameters(vehicle, gravity)

    def prepare(self, launch: Launch, folder: Path) -> tuple[list[str], dict[str, str]]:
        """It sources an airframe before its modules start, and its .post after."""
        shutil.copytree(_build_of(launch.binary) / "etc", folder / "etc", copy_function=_copy)
        scripts = (folder / _STARTUP).parent
        values = launch.parameters
        if launch.is_alone:
            (scripts / "px4-rc.mavlink").write_text("")
            startup = (folder / _STARTUP).read_text()
            (folder / _STARTUP).write_text(startup.replace("uxrce_dds_client start", "true"))
            values = {"SDLOG_MODE": "-1", "SDLOG_BACKEND": "0"} | values
        lines = [". ${R}etc/init.d/rc.mc_defaults"]
        lines += [f"param set {name} {value}" for name, value in values.items()]
        airframe = scripts / "airframes" / f"{_AIRFRAME}_quadsim"
        airframe.write_text("\n".join(lines) + "\n")
        port = _STATION_PORT + launch.instance
        airframe.with_suffix(".post").write_text(
            f"mavlink start -u {port} -o {launch.station_port} -r 4000000 -m custom\n"
            f"mavlink stream -u {port} -s HEARTBEAT -r 10\n"  # no command sets this rate
        )
        command = [str(launch.binary), "-d", "-i", str(launch.instance), "-s", _STARTUP]
        # The user's shell may be set up for another simulator.
        unset = ("SIM_MODEL", "SIMULATOR", "SIM_HOSTNAME", "SIM_HOST_ADDR", "SIM_SPEED_FACTOR")
        variables = {f"PX4_{name}": "" for name in unset}
        return command, variables | {"PX4_SYS_AUTOSTART": str(_AIRFRAME)}

    def mode_name(self, custom_mode: int) -> str:
        """As QGroundControl calls it."""
        main, sub = custom_mode >> 16 & 255, custom_mode >> 24
        names, index = (_AUTO_MODES, sub) if main == 4 else (_MAIN_MODES, main)
        return names[index] if 0 < index < len(names) else f"mode {main}.{sub}"

    def custom_mode(self, mode: Mode) -> int:
        """The main mode is its third byte, and the sub-mode its fourth."""
        main, sub = self.modes[mode]
        return main << 16 | sub << 24

    def problem_with(self, binary: Path) -> str:
        """It cannot start without the scripts of its build."""
        startup = _build_of(binary) / _STARTUP
        return "" if startup.is_file() else f"PX4 needs {startup}, which is not there"

    def is_running(self, instance: int) -> bool:
        """PX4 locks a file, which every network namespace shares."""
        try:
            with self.leftovers(instance)[0].open("r+") as lock:
                fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return not isinstance(error, FileNotFoundError)
        return False

    def leftovers(self, instance: int) -> list[Path]:
        """Its lock and its socket, whose folder is fixed."""
        return [Path(f"/tmp/px4_lock-{instance}"), Path(f"/tmp/px4-sock-{instance}")]


def _build_of(binary: Path) -> Path:
    return binary.resolve().parent.parent


def _copy(source: str, target: str) -> None:
    """Writable and executable, even from a read-only installation."""
    Path(shutil.copyfile(source, target)).chmod(0o700)
