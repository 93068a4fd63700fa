"""Watches each aiding sensor: is it stuck, is it being rejected, and for how long?"""

from quadsim_ros.events import INFO, WARNING, event_code, note
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS, Record, kernel, layout, nanoseconds
from quadsim_ros.maths.vectors import VECTOR, store, vector

HEALTH = layout(
    present="?",
    noisy="?",
    last_value=VECTOR,
    used_at="i8",
    patience="i8",
    missed="?",
    missed_event="i8",
    back_event="i8",
)

_LEAST_PATIENCE = 1.0  # s


def configure_health(
    health: Record, name: str, present: bool, noisy: bool, interval: float
) -> None:
    """`interval` is the longest that a working sensor stays silent, in s."""
    health["present"] = present
    health["noisy"], health["patience"] = noisy, nanoseconds(max(3 * interval, _LEAST_PATIENCE))
    missed = f"no usable {name} sample for {{value:.1f}} s"
    health["missed_event"] = event_code("aiding_lost", WARNING, missed)
    health["back_event"] = event_code("aiding_back", INFO, f"{name} is used again")


@kernel
def is_usable(health: Record, sample: Record, value: Vector) -> bool:
    """Whether it is fresh and not stuck: a noisy sensor never says exactly the same twice."""
    if not (health["present"] and sample["fresh"]):
        return False
    same = value == vector(health["last_value"])
    store(health["last_value"], value)
    return not (same and health["noisy"])


@kernel
def review(health: Record, journal: Record, time: int, used: bool) -> None:
    if used:
        health["used_at"] = time
    unaided = time - health["used_at"]
    if health["present"] and health["missed"] != (unaided >= health["patience"]):
        health["missed"] = not health["missed"]
        code = health["missed_event"] if health["missed"] else health["back_event"]
        note(journal, time, code, 0, unaided / NANOSECONDS)
