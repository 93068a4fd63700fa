"""mission/status, controller/status and mission/path."""

from quadsim_ros.control.ground import LANDED
from quadsim_ros.control.reference import (
    BY_ROTORS,
    GUIDANCE_LEVELS,
    POINT,
    Guidance,
    Points,
)
from quadsim_ros.control.setpoint import LEVEL_NAMES
from quadsim_ros.events import ERROR, INFO
from quadsim_ros.stack.frames import rotor_names
from quadsim_ros.stack.messages.content import Content, header, status


def status_key(guidance: Guidance) -> bytes:
    """The part of a GUIDANCE that mission/status carries."""
    return guidance.tobytes()[2 * POINT.itemsize :]


def mission_status(
    guidance: Guidance, rotor_count: int, state: str, off_track: str, in_command: str
) -> Content:
    """Without its header."""
    values = {
        "state": state,
        "armed": int(guidance["armed"]),
        "level": GUIDANCE_LEVELS[guidance["level"]],
        "failsafe": int(guidance["failsafe"]),
        "resumes": guidance["resumes"],
        "off_track": off_track,
        "in_command": in_command,
    }
    if guidance["level"] == BY_ROTORS:
        values |= zip(rotor_names(rotor_count), guidance["throttles"].tolist(), strict=False)
    return {"status": [status("mission", values, ERROR if guidance["failsafe"] else INFO, state)]}


def controller_status(
    commander: str, armed: bool, outside: str, level: int, failed: int, phase: int, saturated: bool
) -> Content:
    """Without its header. The first three are the arbiter's, and the rest the cascade's."""
    values = {
        "commander": commander,
        "armed": int(armed),
        "level": LEVEL_NAMES[level],
        "failed_rotors": failed,
        "landed": int(phase == LANDED),
        "outside": outside,
    }
    return {"status": [status("controller", values, int(saturated), commander)]}


def path(points: Points, time: int, epoch: int, frame: str) -> Content:
    """The POINTs of a plan that was made at `time`, in ns after the stamp `epoch`."""
    rows = zip(*(points[key].tolist() for key in ("time", "position", "orientation")), strict=True)
    poses = [(header(epoch + at, frame), pose) for at, *pose in rows]
    return {"header": header(epoch + time, frame), "poses": poses}
