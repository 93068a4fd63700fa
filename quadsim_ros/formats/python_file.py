"""Runs a Python file that the user names, and says on which of its lines an error came."""

import sys
import traceback
import types
from pathlib import Path

from quadsim_ros.errors import InputError
from quadsim_ros.formats.text import read_text

_PACKAGE = Path(__file__).parents[1]


def compile_file(path: Path) -> types.CodeType:
    """Check the file's syntax without running it."""
    try:
        return compile(read_text(path), str(path), "exec")
    except SyntaxError as error:
        raise InputError(f"{path}:{error.lineno}: {error.msg}") from None


def run_file(code: types.CodeType, name: str) -> types.ModuleType:
    """Run it as a new module of that name, which can import the modules beside it."""
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = code.co_filename
    if (folder := str(Path(code.co_filename).resolve().parent)) not in sys.path:
        sys.path.append(folder)
    exec(code, vars(module))
    return module


def at_users_line(error: BaseException, problem: str, otherwise: object) -> str:
    """The problem, with the last lines that ran in the folder of the code that we called."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if _PACKAGE not in Path(frame.filename).parents]
    if not theirs:
        return f"{otherwise}: {problem}"
    folder = Path(theirs[0].filename).resolve().parent
    *callers, last = (each for each in theirs if Path(each.filename).resolve().parent == folder)
    lines = [f"{last.filename}:{last.lineno}: {problem}", f"    {last.line}"]
    lines += [f"  from {each.filename}:{each.lineno}: {each.line}" for each in callers[:-4:-1]]
    return "\n".join(lines).rstrip()
