"""The one error for input that cannot be used."""

import difflib
from collections.abc import Iterable

from quadsim_ros.extras import missing_for_recording, pip_command


class InputError(ValueError):
    """A bad file, parameter or argument. The message says where, what, and what is allowed."""


def suggest(name: str, allowed: Iterable[str]) -> str:
    """The nearest allowed name for a typo, or else all of them."""
    names = list(allowed)
    nearest = difflib.get_close_matches(name[:200].lower(), names, n=1)
    return f'did you mean "{nearest[0]}"?' if nearest else f"allowed: {', '.join(names)}"


def recording_hint() -> str:
    """How to install what the recorder lacks."""
    return install_hint(missing_for_recording() or "rosbags", "bags")


def install_hint(what: str, extra: str) -> str:
    return f"{what} is not installed; run: {pip_command(extra)}"
