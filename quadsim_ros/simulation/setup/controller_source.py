"""A controller that is named as FILE.py:NAME."""

from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

from quadsim_ros.errors import InputError, suggest
from quadsim_ros.formats.python_file import at_users_line, compile_file, run_file
from quadsim_ros.formats.snapshot import expand_home


class Source(NamedTuple):
    """A file, and the name of a class or function in it."""

    path: Path
    name: str

    @classmethod
    def read(cls, text: str) -> "Source":
        """Check the text, the file's syntax and the name. None of the user's code runs."""
        file, _, name = text.rpartition(":")
        if not (file.endswith(".py") and name.isidentifier()):
            example = f"{text}:MyController" if text.endswith(".py") else "lqr.py:Lqr"
            raise InputError(f'controller: expected FILE.py:NAME, as in {example}; got "{text}"')
        source = cls(expand_home(Path(file)), name)
        code = compile_file(source.path)
        if name not in code.co_names and ("*",) not in code.co_consts:  # or `import *` may give it
            raise source._missing(code)
        return source

    def load(self) -> Any:
        """Run the file anew, so that no vehicle and no flight inherits another's globals."""
        code = compile_file(self.path)
        try:
            module = run_file(code, "quadsim_controller")
        except (Exception, SystemExit) as error:
            problem = f"{type(error).__name__}: {error}"
            raise InputError(at_users_line(error, problem, self.path)) from error
        if not hasattr(module, self.name):
            raise self._missing(code)
        return getattr(module, self.name)

    def _missing(self, code: CodeType) -> InputError:
        defined = [each.co_name for each in code.co_consts if isinstance(each, CodeType)]
        advice = f"; {suggest(self.name, defined)}" if defined else ""
        return InputError(f"{self.path}: it has no {self.name}{advice}")
