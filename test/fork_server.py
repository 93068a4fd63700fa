"""Starts our programs as forks of one Python that has imported the libraries and started Numba.

That spares each a second of CPU. From the fork on it is the real `python -m`, in a session of its
own, and it ends as Python does. rclpy is left to it, since that import starts threads.
"""

import atexit
import contextlib
import gc
import importlib
import inspect
import os
import runpy
import signal
import subprocess
import sys
import time
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

# In the server's environment, which is the one that /proc shows for its forks too.
MARK = "TEST_FORK_SERVER"
# Read only after the fork, so a test may change them. Any other needs a fresh interpreter.
READ_LATE = {"PATH", "DISPLAY", "WAYLAND_DISPLAY", "AMENT_PREFIX_PATH"}
READ_LATE |= {"FASTDDS_DEFAULT_PROFILES_FILE"}
_MESSAGES = ("diagnostic", "geometry", "nav", "sensor", "tf2", "trajectory", "visualization")
_IMPORTED = (
    *(f"{package}_msgs.msg" for package in _MESSAGES),
    *("rcl_interfaces.srv", "std_srvs.srv", "rosidl_parser.parser", "ament_index_python"),
    *("mcap.writer", "rosbags.typesys", "viser", "pymavlink.dialects.v20.common"),
)
_connection = None


def _ask(*request):
    _connection.send(request)
    return _connection.recv()


def start_server(environment):
    """Unless it runs already."""
    global _connection
    if _connection:
        return
    _connection, theirs = Pipe()
    with theirs:
        server = subprocess.Popen(
            [sys.executable, __file__, str(theirs.fileno())],
            cwd=Path(__file__).parent,
            env=environment | {MARK: "1", "TEST_SANDBOX": "", "OPENBLAS_NUM_THREADS": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            start_new_session=True,  # it must outlast Ctrl-C, and ends when the connection does
        )
    atexit.register(lambda: (server.kill(), server.wait()))


class Fork:
    """Like a Popen of `python -m MODULE ...`, whose output and errors go to the two `paths`.

    It cannot import the `missing` modules.
    """

    def __init__(self, command, folder, environment, paths, missing):
        self.args, self.returncode = command, None
        self.pid = _ask("start", command[2:], folder, environment, paths, missing)

    def poll(self):
        if self.returncode is None:
            self.returncode = _ask("poll", self.pid)
        return self.returncode

    def wait(self, timeout=float("inf")):
        deadline = time.monotonic() + timeout
        while self.poll() is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired(self.args, timeout)
            time.sleep(0.02)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _load_compiled_code():
    """Call what the nodes call, which takes it from the cache."""
    from quadsim_ros.simulation.compile_jobs import compile_job

    for job in ("plant", "stages", "tick", "readers", "estimator"):
        compile_job(job)


def _warm_up():
    import quadsim_ros
    from quadsim_ros.cli.main import command_line
    from quadsim_ros.kernel import start_numba
    from quadsim_ros.stack.processes import can_fork

    gc.disable()
    command_line()
    start_numba()
    quadsim_ros.fly(duration=0.02)
    quadsim_ros.Simulator().step([0] * 4)
    _load_compiled_code()
    for name in _IMPORTED:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    inspect.stack()  # it resolves the path of every module, as rclpy's logger does at first
    gc.freeze()
    gc.enable()
    assert can_fork() and "rclpy" not in sys.modules


def _serve(connection):
    """Returns only in a fork, with what that is to run."""
    while True:
        try:
            verb, *arguments = connection.recv()
        except EOFError:
            os._exit(0)
        if verb == "poll":
            pid, status = os.waitpid(arguments[0], os.WNOHANG)
            connection.send(os.waitstatus_to_exitcode(status) if pid else None)
        elif os.fork() == 0:
            return arguments


def _become(connection, arguments, folder, environment, paths, missing):
    os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for stream, path in enumerate(paths, start=1):
        with path.open("w") as file:
            os.dup2(file.fileno(), stream)
    connection.send(os.getpid())  # only now can a test signal its group, or find it by its folder
    connection.close()
    sys.modules.update(dict.fromkeys(missing))
    sys.path[0], sys.argv = str(folder), arguments
    runpy.run_module(arguments[0], run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _tests = Connection(int(sys.argv[1]))
    _warm_up()
    _become(_tests, *_serve(_tests))
