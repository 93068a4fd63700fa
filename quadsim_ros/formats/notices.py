"""Tells the user about input that is accepted, but may not mean what was intended.

A notice is a Python warning, unless a command, a launch or a node has said where notices go.
"""

import contextlib
import itertools
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from traceback import walk_stack

from quadsim_ros.formats.snapshot import is_replaying

_OUR_MODULES = ("quadsim_ros.", "functools", "contextlib")  # the last two call back into ours


def _warn(notice: str) -> None:
    """At the line of the user's program that called us."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(sys._getframe()))
    ours = itertools.takewhile(lambda name: name.startswith(_OUR_MODULES), modules)
    warnings.warn(notice, stacklevel=len(list(ours)) + 1)


_receiver: ContextVar[Callable[[str], object]] = ContextVar("receiver", default=_warn)


def notify(notice: str) -> None:
    """Give the user a notice, through the current receiver."""
    if not is_replaying():  # or every flight of a sweep would repeat it
        _receiver.get()(notice)


def ignore(notice: str) -> None:
    """A receiver for files whose notices are given elsewhere."""


@contextlib.contextmanager
def notices_to(receiver: Callable[[str], object]) -> Iterator[None]:
    """Hand each notice to `receiver`, once, however often its file is read."""
    given: set[str] = set()

    def give_once(notice: str) -> None:
        if notice not in given:
            given.add(notice)
            receiver(notice)

    token = _receiver.set(give_once)
    try:
        yield
    finally:
        _receiver.reset(token)


@contextlib.contextmanager
def collected_notices() -> Iterator[list[str]]:
    """Collect notices in a list. After an error they are passed on, as they may explain it."""
    notices: list[str] = []
    try:
        with notices_to(notices.append):
            yield notices
    except Exception:
        for notice in notices:
            notify(notice)
        raise


def listed(names: Iterable[str], most: int = 5) -> str:
    """The first few of some names, and how many more there are."""
    distinct = [name[:200] for name in dict.fromkeys(names)]
    more = f" and {len(distinct) - most} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + more


def summary_of(notices: Sequence[str]) -> str:
    """The first of several notices of one kind, and how many more there are."""
    return notices[0] + (f" (and {len(notices) - 1} more like it)" if notices[1:] else "")
