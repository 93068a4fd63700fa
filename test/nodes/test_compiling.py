"""A node that compiles in flight, as for the first mesh that it nears."""

import pytest

pytest.importorskip("rclpy")
numba = pytest.importorskip("numba")

CONTROLLER = """
import os
from pathlib import Path
import numba
from quadsim_ros.stack.watchdog import Watchdog

def control(now):
    if not Path("warnings").exists():
        watchdog = Watchdog(Path(), patience=30)
        (copy,) = watchdog.watch("controller").values()
        numba.njit(lambda: 1)()
        os.utime(copy, (os.stat(os.environ["QUADSIM_HEARTBEAT"]).st_mtime,) * 2)
        Path("warnings").write_text(str([w for second in range(60) for w in watchdog.look(second)]))
    return [0.0] * 4
"""


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")
def test_a_minute_of_compiling_would_not_be_taken_for_a_hang(sandbox):
    (sandbox.folder / "slow.py").write_text(CONTROLLER)
    stack = sandbox.fly("hover", "--controller", "slow.py:control", "--duration", 0.05)
    assert stack.status is not None
    assert (sandbox.folder / "warnings").read_text() == "[]"
