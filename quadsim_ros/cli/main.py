"""The `quadsim` command.

It imports nothing of weight until Ctrl-C is taken care of, and the working folder is off the path.
"""

import os
import sys

from quadsim_ros.startup import drop_working_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    import argparse
    from collections.abc import Sequence

_COMMANDS = (
    *("fly", "verify", "check", "convert", "report"),
    *("export", "replay", "fit", "compare", "sweep"),
)


def command_line(commands: "Sequence[str]" = _COMMANDS) -> "argparse.ArgumentParser":
    """The parser for these subcommands. Each is a module, whose docstring is its help."""
    import argparse
    import importlib

    from quadsim_ros import __version__

    parser = argparse.ArgumentParser("quadsim", description="A multirotor simulator for ROS 2.")
    parser.add_argument("--version", action="version", version=f"quadsim_ros {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in commands:
        command = importlib.import_module(f"quadsim_ros.cli.{name}")
        subparser = subparsers.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    return parser


def main(arguments: "Sequence[str] | None" = None) -> int:
    """Run a subcommand, by default from `sys.argv`, and return the exit status."""
    try:
        if arguments is None:  # otherwise the process is the caller's
            drop_working_folder()
        from quadsim_ros.stack.signals import StopRequest, status_after

        stop = StopRequest()
    except KeyboardInterrupt:
        return 130
    from quadsim_ros.cli.standard_output import named_in_errors
    from quadsim_ros.errors import InputError
    from quadsim_ros.formats.notices import notices_to

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin as they start
    arguments = sys.argv[1:] if arguments is None else arguments
    # The other commands' imports would take longer than this one's.
    chosen = [name for name in arguments[:1] if name in _COMMANDS]
    options = command_line(chosen or _COMMANDS).parse_args(arguments)
    try:
        with (
            named_in_errors(),
            notices_to(lambda notice: print(f"quadsim: {notice}", file=sys.stderr)),
        ):
            status: int = options.run(options, stop)
    except (InputError, OSError) as error:
        print(f"quadsim: {error}", file=sys.stderr)
        status = status_after(error)
    stop.ignore_further()
    return stop.exit_status or status
