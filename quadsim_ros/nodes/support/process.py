"""A node's process, from starting ROS to closing it."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from quadsim_ros.errors import InputError
from quadsim_ros.formats.notices import ignore, notices_to
from quadsim_ros.nodes.support.members import member_options, node_class
from quadsim_ros.stack.signals import StopRequest, status_after
from quadsim_ros.stack.status_folder import CLOSING_PATIENCE, SLOW_TO_CLOSE, StatusFolder


def _make_together(members: Sequence[dict[str, Any]]) -> list[Any]:
    from quadsim_ros.nodes.support.base import PROCESS_CONTEXT, ProcessContext

    nodes, shared = [], dict[Any, Any]()
    for member in members:
        PROCESS_CONTEXT.set(ProcessContext(member_options(member), shared, len(members)))
        nodes.append(node_class(member["name"])())
    return nodes


def _log_folder_problem() -> str:
    """Why ROS cannot keep its log file, which would stop it from starting. Empty if it can."""
    from rclpy.logging import get_logging_directory

    try:
        folder = Path(get_logging_directory())
        folder.mkdir(parents=True, exist_ok=True)
    except RuntimeError:
        return "there is no home folder"
    except OSError as error:
        return f"{error.filename} cannot be made: {error.strerror}"
    return "" if os.access(folder, os.W_OK | os.X_OK) else f"{folder} cannot be written"


def _limit_closing(name: str, status: int, status_folder: StatusFolder | None) -> None:
    """The middleware may hang as it closes, even with the interpreter's lock: hence an alarm."""
    if status_folder and status:
        try:
            status_folder.post_failure(status)
        except OSError:
            return  # an alarm would pass for a clean end
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(CLOSING_PATIENCE)
    if not status_folder:  # a starter would see the alarm in the status, and say so
        message = f"[{name}] {SLOW_TO_CLOSE}\n".encode()
        notice_timer = threading.Timer(CLOSING_PATIENCE - 0.2, os.write, (2, message))
        notice_timer.daemon = True
        notice_timer.start()


def serve(name: str, members: Sequence[dict[str, Any]], stop: StopRequest) -> int:
    """Run the node `name`, or the `members` of a group, until it ends. Returns the exit status."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin as they start

    gc.disable()  # start-up makes a million objects that all stay

    import rclpy
    from rclpy.logging import get_logger
    from rclpy.signals import SignalHandlerOptions

    from quadsim_ros.nodes.support import middleware

    status_folder, arguments = StatusFolder.inherited(), list(sys.argv)
    if status_folder and status_folder.is_ending:
        return 0
    middleware.configure(name)
    if problem := _log_folder_problem():
        arguments += ["--ros-args", "--disable-external-lib-logs"]
        if name == "simulator" or not status_folder:  # once for a stack
            notice = f"ROS keeps no log file, since {problem}; ROS_LOG_DIR names another folder"
            print(f"[{name}] {notice}", file=sys.stderr)
    rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    log = get_logger(name).warning
    nodes: list[Any] = []
    try:
        # The starter of a stack has read the same files, and given their notices.
        with notices_to(ignore if status_folder else log):
            nodes = _make_together(members) if members else [node_class(name)()]
        stop.defer()
        with notices_to(ignore if name == "recorder" else log):  # it would repeat them
            status: int = nodes[0].run(stop, nodes[1:])
        _limit_closing(name, status, status_folder)
    except (InputError, OSError) as error:
        print(f"[{name}] {error}", file=sys.stderr)
        status = status_after(error)
        _limit_closing(name, status, status_folder)
    finally:
        stop.ignore_further()
        # After an error too: a DDS thread that is cut off can keep a lock in shared memory.
        for node in nodes:
            node.destroy_node()
        rclpy.try_shutdown()
    return status
