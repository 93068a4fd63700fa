"""What pip adds to the apt dependencies, and the command that adds it here.

setup.py reads this file, so it imports nothing of ours.
"""

import importlib.metadata
import importlib.util
import os
import shlex
import sys
import sysconfig
from pathlib import Path

REQUIREMENTS = {
    "numba": ["numba>=0.57,!=0.58.0"],  # 0.58.0 installs beside NumPy 1.21, and then refuses it
    "bags": ["rosbags>=0.11.9,<0.12", "mcap>=1.5,<2", "plotly>=6"],
    # viser brings trimesh, whose version 5 cannot be imported on Humble's NumPy 1.21.
    "deck": ["viser>=1.1,<1.2", 'trimesh<5; python_version<"3.11"'],
    "px4": ["pymavlink>=2.4.41,<2.5"],
    "cluster": ["distributed>=2024.8"],
}


def missing_for_recording() -> str | None:
    """The first library that the recorder needs and that is not installed."""
    return next((name for name in ("rosbags", "mcap") if not importlib.util.find_spec(name)), None)


def pip_command(extra: str) -> str:
    """It names the libraries, since there may be no checkout and the project is not on PyPI."""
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
