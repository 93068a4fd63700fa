"""The `cameras` section of a vehicle: any number of cameras, each with a name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from quadsim_ros.errors import suggest
from quadsim_ros.formats.document import Entry, merge
from quadsim_ros.formats.schema import AUTO, FieldError, Rule, Vector, convert, field, read
from quadsim_ros.maths.quaternions import Quaternion, angle_axis, compose, inverse, to_body
from quadsim_ros.maths.rotations import from_rpy_degrees
from quadsim_ros.maths.vectors import ZERO, norm, subtract
from quadsim_ros.sensors.registry import SENSORS
from quadsim_ros.specs.camera import Camera

MAIN_CAMERA = "camera"  # the name of the one in the section `camera`
_NAME = re.compile(r"(?!.*__)[A-Za-z](\w{0,62}[A-Za-z0-9])?", re.ASCII)
_OFF = ("false", "no", "off", "none")
_MISALIGNMENT = 2e-3  # rad that a stereo baseline may be off its axis, for rounded positions


@dataclass(frozen=True, kw_only=True)
class Gimbal:
    """A mount that turns about the lens in all three axes, and takes out the body's rotation."""

    max_rate_deg: float = field("how fast it turns to a new aim", 90.0, "deg/s", (0.01, 1e5))


def _read_gimbal(entry: Entry, key: str) -> Gimbal | None:
    if isinstance(entry.value, dict):
        return read(Gimbal, entry, key)
    return Gimbal() if convert(bool | None, Rule(""), entry, key) else None


@dataclass(frozen=True, kw_only=True)
class NamedCamera(Camera):
    """A camera with the topics NAME/image_raw and so on, and the frames NAME_link and _optical."""

    name: str = field("of its topics and frames")
    rpy_deg: Vector = field("of its link, whose x looks out", ZERO, "deg", (-360, 360))
    noise: float = field("RMS in each colour, which goes up to 255", 0.0, limits=(0, 255))
    depth_noise: float = field("RMS at 1 m; it grows with the depth squared", 0.0, "m", (0, 1))
    distortion: tuple[float, ...] = field("OpenCV's k1, k2, p1, p2, k3", (), limits=(-100, 100))
    points: bool = field("false leaves out the topic of its point cloud", True)
    stereo_left: str | None = field("the left camera of its stereo pair, or none", None)
    gimbal: Gimbal | None = field("fixed to the body if left out", None, reader=_read_gimbal)

    def __post_init__(self) -> None:
        if not _NAME.fullmatch(self.name):
            rule = "up to 64 letters and digits, a letter first, with single underscores between"
            raise FieldError("name", f'"{self.name[:70]}" cannot name topics; use {rule}')
        if len(self.distortion) not in (0, 4, 5):
            count = len(self.distortion)
            raise FieldError("distortion", f"expected k1, k2, p1, p2 and perhaps k3; {count} given")

    @property
    def mounting(self) -> Quaternion:
        """From NAME_link's axes to the body's, or with a gimbal at rest to the heading's."""
        return from_rpy_degrees(self.rpy_deg)

    @property
    def plumb_bob(self) -> tuple[float, ...]:
        """All five coefficients of the distortion."""
        return (*self.distortion, *[0.0] * 5)[:5]


def check_cameras(cameras: Sequence[NamedCamera]) -> None:
    """Raise FieldError, for a field such as "left.name", if the cameras do not go together."""
    by_name: dict[str, NamedCamera] = {}
    for camera in cameras:
        name = camera.name
        if name.lower() in (MAIN_CAMERA, "base", *SENSORS):
            problem = f'"{name}" is taken, by the frame {name.lower()}_link; choose another'
            raise FieldError(f"{name}.name", problem)
        if name.lower() in by_name:
            raise FieldError(f"{name}.name", "two cameras have it; keep one")
        by_name[name.lower()] = camera
    for right in cameras:
        wanted, key = (right.stereo_left or "none").lower(), f"{right.name}.stereo_left"
        if wanted in _OFF:
            continue
        if (left := by_name.get(wanted)) is None or left is right:
            others = [each.name for each in cameras if each is not right]
            advice = suggest(wanted, others) if others else "add it to cameras"
            raise FieldError(key, f'there is no other camera "{wanted[:70]}"; {advice}')
        if left.present and right.present and (problem := stereo_problem(left, right)):
            raise FieldError(key, f"{left.name} and {right.name} are no rectified pair: {problem}")


def stereo_problem(left: NamedCamera, right: NamedCamera) -> str:
    """Why a point would not lie on the same row of two simultaneous images; empty if it would."""
    for key in ("width", "height", "fov_deg", "rate"):
        if getattr(left, key) != getattr(right, key):
            return f"they differ in {key}"
    if left.gimbal or right.gimbal:
        return "a gimbal turns its camera about its own lens, and so off the baseline"
    if norm(angle_axis(compose(inverse(left.mounting), right.mounting))) > 1e-6:
        return "they differ in rpy_deg"
    ahead, leftward, up = to_body(left.mounting, subtract(right.position, left.position))
    if norm((ahead, 0.0, up)) >= -leftward * _MISALIGNMENT:
        ahead, rightward, up = (round(each, 5) + 0.0 for each in (ahead, -leftward, up))
        return (
            f"{right.name} must be straight to the right of {left.name}, "
            f"but is {rightward:g} m to its right, {ahead:g} m ahead and {up:g} m above"
        )
    return ""


def left_of(right: NamedCamera, cameras: Sequence[NamedCamera]) -> NamedCamera | None:
    """The camera that `stereo_left` names, or else the one with "left" in place of "right"."""
    wanted = (right.stereo_left or right.name.lower().replace("right", "left")).lower()
    others = (each for each in cameras if each is not right and each.present)
    return next((each for each in others if each.name.lower() == wanted), None)


def baseline_of(right: NamedCamera, cameras: Sequence[NamedCamera]) -> float:
    """The distance in m from its left camera; 0 unless it is the right one of a rectified pair."""
    left = left_of(right, cameras)
    if left is None or stereo_problem(left, right):
        return 0.0
    return -to_body(left.mounting, subtract(right.position, left.position))[1]


def merge_cameras(earlier: Entry, later: Entry) -> Entry:
    """The section of two layers, as a mapping. A later mapping merges, and a list replaces."""
    merged = _by_name(later, "cameras")
    return merge(earlier, merged) if isinstance(later.value, dict) else merged


def read_cameras(entry: Entry, key: str) -> tuple[NamedCamera, ...]:
    """From a mapping by name, or from a list whose entries have a `name`."""
    items, cameras = _by_name(entry, key).mapping(key), []
    for name, item in items.items():
        if not isinstance(item.value, dict):
            advice = "write {} for the default camera, or {present: false} to remove it"
            problem = f"expected keys with values, got {item.shown()}; {advice}"
            raise item.error(f"{key}.{name}", problem)
        keys = {"name": Entry(name, item.origin)} | item.value
        cameras.append(camera := read(NamedCamera, Entry(keys, item.origin), f"{key}.{name}"))
        if camera.name.lower() != name.lower():
            problem = f'it is listed as "{name}", from which its name may differ only in case'
            raise keys["name"].error(f"{key}.{name}.name", problem)
    try:
        check_cameras(cameras)
    except FieldError as error:
        name, _, inner = error.name.partition(".")
        culprit = items[name.lower()].value.get(inner, items[name.lower()])
        raise culprit.error(f"{key}.{error.name}", error.problem) from None
    return tuple(cameras)


def _by_name(entry: Entry, key: str) -> Entry:
    """Keys are in lower case, as in every mapping that is read."""
    if not isinstance(entry.value, list):
        is_blank = str(entry.value).lower() == AUTO  # null, after it has been a parameter
        return Entry({} if is_blank else entry.mapping(key), entry.origin)
    named: dict[str, Entry] = {}
    for index, item in enumerate(entry.value):
        keys, own = item.mapping(f"{key}[{index}]"), f"{key}[{index}].name"
        if "name" not in keys:
            raise item.error(own, "missing (of its topics and frames)")
        name = convert(str, Rule(""), keys["name"], own).lower()
        if name in named:
            raise keys["name"].error(own, f'"{name[:70]}" is given twice; keep one')
        named[name] = item
    return Entry(named, entry.origin)
