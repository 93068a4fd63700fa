"""What pip adds to the apt dependencies, and the command that adds it here.

setup.py reads this file, so it imports nothing of ours.
"""

import functools
import importlib.metadata
import importlib.util
import os
import re
import shlex
import sys
import sysconfig
from pathlib import Path

# 0.55, which Ubuntu 22.04 has, cannot type an array of records in a record. The upper bound is the
# first release that is untested: kernel/ uses private parts of Numba, which any release may change.
OLDEST_NUMBA, TOO_NEW_NUMBA = "0.57", "0.69"
TRY_NEWER_NUMBA = "QUADSIM_TRY_NEWER_NUMBA"  # the variable that lifts the upper bound

REQUIREMENTS = {
    # 0.58.0 installs beside NumPy 1.21, and then refuses it.
    "numba": [f"numba>={OLDEST_NUMBA},!=0.58.0,<{TOO_NEW_NUMBA}"],
    "bags": ["rosbags>=0.11.9,<0.12", "mcap>=1.5,<2", "plotly>=6"],
    # viser brings trimesh, whose version 5 cannot be imported on Humble's NumPy 1.21.
    "deck": ["viser>=1.1,<1.2", 'trimesh<5; python_version<"3.11"'],
    "meshes": ["trimesh>=4.6", 'trimesh<5; python_version<"3.11"', "pycollada>=0.8"],
    "px4": ["pymavlink>=2.4.41,<2.5", "pygeomag>=1.1,<2"],
    "cluster": ["distributed>=2024.8"],
    "gym": ["gymnasium>=1.1"],
    "notebook": ["pandas>=1.3", "matplotlib>=3.5"],
}


@functools.cache
def installed_numba() -> str | None:
    """Numba's version, or None. Numba is not imported, since that is slow."""
    return importlib.metadata.version("numba") if importlib.util.find_spec("numba") else None


def numba_problem() -> str | None:
    """Why Numba cannot compile the kernels here, as a clause; None if it can."""
    if (version := installed_numba()) is None:
        return "Numba is not installed"
    if _release(version) < _release(OLDEST_NUMBA):
        return f"Numba {version} is too old"
    if _release(version) >= _release(TOO_NEW_NUMBA) and os.environ.get(TRY_NEWER_NUMBA) != "1":
        return f"Numba {version} is too new ({TRY_NEWER_NUMBA}=1 tries it anyway)"
    return None


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:2]]


def missing_for_recording() -> str | None:
    """The first library that the recorder needs and that is not installed."""
    return next((name for name in ("rosbags", "mcap") if not importlib.util.find_spec(name)), None)


def pip_command(extra: str) -> str:
    """The shell command that installs an extra for this Python.

    It names the libraries, since there may be no checkout and the project is not on PyPI.
    """
    in_venv = sys.prefix != sys.base_prefix
    managed = not in_venv and Path(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED").exists()
    words = [sys.executable, "-m", "pip", "install"]
    if managed:  # PEP 668
        words += ["--user", "--break-system-packages"]
    if managed or "AMENT_PREFIX_PATH" in os.environ:  # ROS 2 was built against this NumPy
        words.append(f"numpy=={importlib.metadata.version('numpy')}")
    command = shlex.join(words + REQUIREMENTS[extra])
    if importlib.util.find_spec("pip"):
        return command
    ensure_pip = shlex.join([sys.executable, "-m", "ensurepip"])
    return f"{'sudo apt install python3-pip' if managed else ensure_pip} && {command}"
