"""Makes a failed write to standard output, as with `> file` on a full disk, a plain error."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO, cast

from quadsim_ros.formats.new_file import naming
from quadsim_ros.stack.signals import EXIT_FAILED


class _Output:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with self._failing_once():
            return self._stream.write(text)

    def flush(self) -> None:
        with self._failing_once():
            self._stream.flush()

    @contextlib.contextmanager
    def _failing_once(self) -> Iterator[None]:
        with naming(Path("standard output")):
            try:
                yield
            except OSError as error:
                # Or Python would try the rest of its buffer as it exits, and end with status 120.
                with Path(os.devnull).open("w") as nowhere:
                    os.dup2(nowhere.fileno(), self._stream.fileno())
                if isinstance(error, BrokenPipeError):  # `| head` has seen enough
                    sys.exit(EXIT_FAILED)
                raise


@contextlib.contextmanager
def named_in_errors() -> Iterator[None]:
    """Raises OutputError, at the latest as the block ends, if what it prints cannot be written."""
    if sys.stdout is None:  # it is closed
        yield
        return
    with contextlib.redirect_stdout(cast(TextIO, _Output(sys.stdout))) as output:
        yield
        output.flush()
