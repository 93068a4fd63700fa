"""Watches each aiding sensor: is it stuck, is it being rejected, and for how long?"""

from typing import Annotated, TypeAlias

from quadsim_ros.events import INFO, WARNING, Journal, event_code, note
from quadsim_ros.formats.schema import Vector
from quadsim_ros.kernel import NANOSECONDS, Record, kernel, layout, nanoseconds
from quadsim_ros.maths.vectors import VECTOR, store, vector

HEALTH = layout(
    present="?",  # as the vehicle file says, or since its first sample
    noisy="?",
    last_value=VECTOR,
    used_at="i8",
    patience="i8",
    missed="?",
    missed_event="i8",
    back_event="i8",
)
Health: TypeAlias = Annotated[Record, HEALTH]

_LEAST_PATIENCE = NANOSECONDS


@kernel
def expect_every(health: Health, interval: int) -> None:
    """Set how long it may go unused, from the longest that a working one is silent, in ns."""
    health["patience"] = max(3 * interval, _LEAST_PATIENCE)


def configure_health(
    health: Health, name: str, present: bool, noisy: bool, interval: float
) -> None:
    """Fill a blank HEALTH. `interval` is the longest that a working sensor is silent, in s."""
    health["present"] = present
    health["noisy"] = noisy
    expect_every(health, nanoseconds(interval))
    missed = f"no usable {name} sample for {{value:.1f}} s"
    health["missed_event"] = event_code("aiding_lost", WARNING, missed)
    health["back_event"] = event_code("aiding_back", INFO, f"{name} is used again")


@kernel
def is_usable(health: Health, time: int, fresh: bool, value: Vector) -> bool:
    """Whether a sample is fresh and not stuck: a noisy sensor never repeats itself exactly."""
    if not fresh:
        return False
    if not health["present"]:
        health["present"], health["used_at"] = True, time
    same = value == vector(health["last_value"])
    store(health["last_value"], value)
    return not (same and health["noisy"])


@kernel
def is_in_use(health: Health) -> bool:
    """Whether the sensor is there, and has not gone missing."""
    return bool(health["present"] and not health["missed"])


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
