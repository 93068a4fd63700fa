"""What the two kinds of storage have in common."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

Progress: TypeAlias = Callable[[float], None]  # told the share that is done


@dataclass(frozen=True)
class Channel:
    """One topic of a bag, with the type of its messages."""

    topic: str
    type: str
    definition: str = ""  # as in a .msg file, where the bag has it


# Takes a message's bytes, and the time at which it was logged in ns.
Handler: TypeAlias = Callable[[bytes, int], None]
# Says who takes a channel's messages, if anyone.
Router: TypeAlias = Callable[[Channel], Handler | None]
# Reading a file yields the share that is done, now and then.
Reading: TypeAlias = Iterator[float]
