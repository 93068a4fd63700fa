"""Runs `quadsim` in this process, which spares a test the start of an interpreter."""

import contextlib
import io
import json
import signal
from dataclasses import dataclass

from quadsim_ros.cli.main import main
from quadsim_ros.stack.signals import STOP_SIGNALS


@dataclass(frozen=True)
class Finished:
    """It reads like a harness.Program that has ended."""

    status: int
    stdout: str
    output: str

    def summary(self, status=0):
        assert self.status == status, self.output
        return json.loads(self.stdout)


def quadsim(*arguments):
    handlers = {number: signal.getsignal(number) for number in STOP_SIGNALS}
    out, err = io.StringIO(), io.StringIO()
    try:
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            status = main([str(argument) for argument in arguments])
    except SystemExit as ending:  # argparse's
        status = ending.code
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    return Finished(status, out.getvalue(), out.getvalue() + err.getvalue())
