"""Watches each aiding sensor: is it stuck, is it being rejected, and for how long?"""

from typing import Annotated, TypeAlias

from quadsim_ros.events import INFO, WARNING, Journal, event_code, note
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
Health: TypeAlias = Annotated[Record, HEALTH]

_LEAST_PATIENCE = 1.0  # s


def configure_health(
    health: Health, name: str, present: bool, noisy: bool, interval: float
) -> None:
    """Fill a blank HEALTH. `interval` is the longest that a working sensor is silent, in s."""
    health["present"] = present
    health["noisy"], health["patience"] = noisy, nanoseconds(max(3 * interval, _LEAST_PATIENCE))
    missed = f"no usable {name} sample for {{value:.1f}} s"
    health["missed_event"] = event_code("aiding_lost", WARNING, missed)
    health["back_event"] = event_code("aiding_back", INFO, f"{name} is used again")


@kernel
def is_usable(health: Health, fresh: bool, value: Vector) -> bool:
    """Whether a sample is fresh and not stuck: a noisy sensor never repeats itself exactly."""
    if not (health["present"] and fresh):
        return False
    same = value == vector(health["last_value"])
    store(health["last_value"], value)
    return not (same and health["noisy"])


@kernel
def review(health: Health, journal: Journal, time: int, used: bool) -> None:
    """Record whether a sample was used, and note when the sensor goes missing or is back."""
    if used:
        health["used_at"] = time
    unaided = time - health["used_at"]
    if health["present"] and health["missed"] != (unaided >= health["patience"]):
        health["missed"] = not health["missed"]
        code = health["missed_event"] if health["missed"] else health["back_event"]
        note(journal, time, code, 0, unaided / NANOSECONDS)
