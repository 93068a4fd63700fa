"""Starts the product's programs as a user would, and watches them."""

import contextlib
import functools
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import fork_server
import psutil

from quadsim_ros.stack.domains import claim_domain

ROOT = Path(__file__).resolve().parents[1]
PATIENCE = float(os.environ.get("QUADSIM_TEST_PATIENCE", 120))
# For a flight whose tick does not matter to the test: a tick over ROS costs 1 to 2 ms.
LONG_TICK = 0.01
LONG_TICKS = ("--set", f"simulator.tick={LONG_TICK}")
# For a long flight that is compared with a direct one, or only has to get somewhere.
LONGEST_TICK = 0.02
LONGEST_TICKS = ("--set", f"simulator.tick={LONGEST_TICK}")
# Python missions whose process does not close, as when the middleware hangs.
_ENDLESS_THREAD = "import threading; threading.Thread(target=threading.Event().wait).start()"
STAYS = f"{_ENDLESS_THREAD}\ndef step(robot): print('stepped', flush=True)"
FAILS_AND_STAYS = f"import sys\n{STAYS}\nassert 'rclpy' not in sys.modules, 'fails in its node'"


def wait_until(condition, what="the condition", pause=lambda: time.sleep(0.02)):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        pause()
    return value


def _names_of(process):
    """A forked node has a name, but its starter's command line."""
    with contextlib.suppress(psutil.Error):
        return [process.name(), *(Path(part).name for part in process.cmdline()[:4])]
    return []


def _has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def _wait_for_the_end_of(processes):
    """For 5 s at most. Unlike psutil's, it does not wait for another parent to reap them."""
    deadline = time.monotonic() + 5
    wait_until(lambda: all(map(_has_ended, processes)) or time.monotonic() > deadline)


class Program:
    def __init__(self, command, folder, environment, number, fork=None):
        self._paths = [folder / f"{number}.{stream}" for stream in ("out", "err")]
        command = [str(part) for part in command]
        if fork:
            self.process = fork(command, folder, environment, self._paths)
            return
        with self._paths[0].open("w") as out, self._paths[1].open("w") as err:
            self.process = subprocess.Popen(
                command,
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )

    @property
    def stdout(self):
        return self._paths[0].read_text()

    @property
    def output(self):
        return self.stdout + self._paths[1].read_text(errors="replace")

    @property
    def status(self):
        return self.process.wait(PATIENCE)

    def summary(self, status=0):
        assert self.status == status, self.output
        return json.loads(self.stdout)

    def wait_for_text(self, text):
        wait_until(lambda: text in self.output or self.process.poll() is not None, text)
        assert text in self.output, self.output

    def node(self, name):
        def find():
            children = psutil.Process(self.process.pid).children()
            return next((child for child in children if name in _names_of(child)), None)

        return wait_until(find, f"node {name}")


class Sandbox:
    def __init__(self, folder):
        self.folder = folder
        self.domain, self._lock = claim_domain()
        # Its ports lie 200 into a domain's 250, where no other test's DDS announces itself.
        self.betaflight_instance = 25 * self.domain + 10
        self.mavlink_instance = 25 * (1 + self.domain // 10) + self.domain % 10  # likewise
        self.environment = os.environ | {
            "ROS_DOMAIN_ID": str(self.domain),
            "ROS_LOG_DIR": str(folder / "ros_log"),
            "PYTHONPATH": os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")])),
            "PYTHONFAULTHANDLER": "1",
            "TEST_SANDBOX": str(folder),
        }
        self.environment.pop("OPENBLAS_NUM_THREADS", None)  # our programs must set it themselves
        self._usual_environment, self._without_rclpy = dict(self.environment), {}
        self._programs = []
        self._clear_shared_memory()

    def _clear_shared_memory(self):
        """A killed node leaves Fast DDS's ports behind, which the domain's next user inherits."""
        first = 7400 + 250 * self.domain
        for path in Path("/dev/shm").glob("*fast*_port*"):
            if first <= int(re.search(r"_port(\d+)", path.name)[1]) < first + 250:
                with contextlib.suppress(OSError):
                    path.unlink()

    def start(self, *command, fork=None):
        number = len(self._programs)
        self._programs.append(Program(command, self.folder, self.environment, number, fork))
        return self._programs[-1]

    def python(self, *arguments):
        """A fresh interpreter, for a test of how a program starts or of what it imports."""
        return self.start(sys.executable, *arguments)

    def module(self, name, *arguments):
        """`python -m` by the fork server, unless the test has changed how Python starts."""
        expected = self._usual_environment | self._without_rclpy
        changed = {variable for variable, _ in self.environment.items() ^ expected.items()}
        if not changed <= fork_server.READ_LATE:
            return self.python("-m", name, *arguments)
        fork_server.start_server(self._usual_environment)
        fork = functools.partial(fork_server.Fork, missing=["rclpy"] if self._without_rclpy else [])
        return self.start(sys.executable, "-m", name, *arguments, fork=fork)

    def quadsim(self, *arguments):
        return self.module("quadsim_ros", *arguments)

    def fly(self, *arguments):
        return self.quadsim("fly", "--json", *arguments)

    def node(self, name, *rules, **parameters):
        """Start one node by hand; `__` in a keyword stands for a dot."""
        pairs = [f"{key.replace('__', '.')}:={json.dumps(v)}" for key, v in parameters.items()]
        options = [part for pair in pairs for part in ("-p", pair)]
        return self.module("quadsim_ros.nodes", name, "--ros-args", *rules, *options)

    def uninstall(self, *modules):
        """Make importing these fail in every program started from now on."""
        blocker = self.folder / "blocker"
        blocker.mkdir()
        (blocker / "sitecustomize.py").write_text(
            f"import sys\nsys.modules.update(dict.fromkeys({modules!r}))\n"
        )
        self.environment["PYTHONPATH"] = f"{blocker}{os.pathsep}{self.environment['PYTHONPATH']}"
        if modules == ("rclpy",):  # the fork server never imports it, so a fork can lack it too
            usual = self._usual_environment["PYTHONPATH"]
            self._without_rclpy = {"PYTHONPATH": f"{blocker}{os.pathsep}{usual}"}

    def survivors(self):
        """Every living process that descends from this sandbox, orphans included."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                variables = process.environ()
                is_fork = fork_server.MARK in variables
                home = process.cwd() if is_fork else variables.get("TEST_SANDBOX")
                if home == str(self.folder):
                    found.append(process)
        return found

    def post_mortem(self):
        """What each program wrote, and where the nodes that still run are."""
        nodes = []
        # A program that has ended is likely the cause, and a long report gets cut.
        programs = sorted(self._programs, key=lambda program: program.process.poll() is None)
        for process in self.survivors():
            with contextlib.suppress(psutil.Error):
                if not process.children():  # a starter lives on, to pass on what its nodes say
                    process.rlimit(psutil.RLIMIT_CORE, (0, 0))
                    process.send_signal(signal.SIGABRT)
                    process.resume()
                    nodes.append(process)
        _wait_for_the_end_of(nodes)
        self.close()
        texts = (f"$ {' '.join(p.process.args)}\n{p.output}" for p in programs)
        return "\n".join(re.sub("Extension modules.*", "", text)[-9000:] for text in texts)

    def close(self):
        # Asked first, so that DDS removes its shared memory.
        for end in (psutil.Process.terminate, psutil.Process.kill):
            survivors = self.survivors()
            for process in survivors:
                with contextlib.suppress(psutil.Error):
                    end(process)
            _wait_for_the_end_of(survivors)
        for program in self._programs:
            program.process.wait()
        self._lock.close()
