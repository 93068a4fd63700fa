"""How many flights a report takes, and what its file is called."""

import itertools
import os
from pathlib import Path

from quadsim_ros.specs.settings import Settings

MOST_FLIGHTS = 24


def flight_name(settings: Settings) -> str:
    """After its bag, or else its mission."""
    mission = Path(settings.mission_name.strip("<>")).stem  # an object's label has brackets
    return Path(settings.recorder.directory).name or mission or "flight"


def new_page(name: str) -> Path:
    """NAME.html in this folder, with a number if that is taken."""
    paths = (Path(f"{name}-{n}.html" if n > 1 else f"{name}.html") for n in itertools.count(1))
    return next(path for path in paths if not os.path.lexists(path))
