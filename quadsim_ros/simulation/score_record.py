"""The record in which the score stage keeps a flight's figures."""

from typing import Annotated, TypeAlias

from quadsim_ros.kernel import Record, layout
from quadsim_ros.maths.vectors import VECTOR

SCORE = layout(
    ends_at="i8",
    end_on_crash="?",
    end_with_mission="?",
    failsafe="?",
    is_over="?",
    rows="i8",
    last_position=VECTOR,
    distance="f8",
    tracked_ticks="i8",
    squared_error="f8",
    max_error="f8",
    max_tilt="f8",
    max_lean="f8",  # the squared sine of half of that
    unscored_ticks="i8",
    # What the path asks, for the cause of an off_track.
    setpoint=VECTOR,
    setpoint_speed="f8",
    hardest_acceleration=VECTOR,  # of late
    hardest_at="i8",
    obstructed_at="i8",  # when it last touched something that it did not stand on; 0 is never
)
Score: TypeAlias = Annotated[Record, SCORE]
