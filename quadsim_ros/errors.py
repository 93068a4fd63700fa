"""The errors for input that cannot be used."""

import difflib
from collections.abc import Iterable
from typing import Any

from quadsim_ros.extras import missing_for_recording, pip_command


class InputError(ValueError):
    """A file, parameter or argument that cannot be used. It is raised before anything flies.

    The message says where the value came from, what is wrong with it, and what is allowed:

        my_quad.yaml:14: rotors[2].diamter: unknown key; did you mean "diameter"?

    It is a ValueError. The `quadsim` command prints the message, and exits with status 2.
    """


class HookError(InputError):
    """In flight, a controller, force or observer raised an exception or returned a wrong value.

    The exception is its cause. From `fly`, `result` is the Result up to that tick.
    """

    result: Any = None


def suggest(name: str, allowed: Iterable[str]) -> str:
    """Advice for an unknown name: the nearest allowed one, or else a list of them all."""
    names = list(allowed)
    nearest = difflib.get_close_matches(name[:200].lower(), names, n=1)
    return f'did you mean "{nearest[0]}"?' if nearest else f"allowed: {', '.join(names)}"


def recording_hint() -> str:
    """How to install what the recorder lacks."""
    return install_hint(missing_for_recording() or "rosbags", "bags")


def install_hint(what: str, extra: str) -> str:
    """The message for a missing package, with the pip command for the extra that brings it."""
    return f"{what} is not installed; run: {pip_command(extra)}"
