"""The queue of a sensor that sends each sample some time after it was taken."""

from typing import Annotated, TypeAlias

from quadsim_ros.formats.schema import FieldError
from quadsim_ros.kernel import Record, Records, kernel, layout

DELAY = layout(latency="i8", taken="i8", delivered="i8")
_TIMED = layout(time="i8")  # and any other fields
Delay: TypeAlias = Annotated[Record, DELAY]
Queue: TypeAlias = Annotated[Records, _TIMED]

NOT_DUE = -1
_MOST_WAITING = 30
QUEUE_LENGTH = _MOST_WAITING + 3


def check_waiting(rate: float, latency: float) -> None:
    """Refuse a rate in Hz and a latency in s whose samples would not fit in QUEUE_LENGTH rows."""
    if rate * latency > _MOST_WAITING:
        most = f"{_MOST_WAITING} samples, which at {rate:g} Hz is {_MOST_WAITING / rate:.3g} s"
        raise FieldError("latency", f"{latency:g} s is too long; allowed: up to {most}")


@kernel
def next_row(delay: Delay, queue: Queue, time: int) -> int:
    """The row for a sample that is taken at `time`, in ns. The caller fills in the rest."""
    row = delay["taken"] % len(queue)
    queue[row]["time"] = time
    delay["taken"] += 1
    return int(row)


@kernel
def due_row(delay: Delay, queue: Queue, time: int) -> int:
    """The row of the newest sample whose latency has passed since the last call, or NOT_DUE."""
    row = NOT_DUE
    while delay["delivered"] < delay["taken"]:
        oldest = delay["delivered"] % len(queue)
        if queue[oldest]["time"] + delay["latency"] > time:
            break
        delay["delivered"] += 1
        row = oldest
    return int(row)
