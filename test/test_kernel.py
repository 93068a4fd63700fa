import ast
import os
import re
import shutil
import types

import pytest
from harness import ROOT

from quadsim_ros.kernel import cache as kernel_cache
from quadsim_ros.kernel.fingerprint import fingerprint

# Entries that depend on two other files in every way that a kernel can.
SOURCES = {
    "figure.py": """
from typing import Annotated, NamedTuple
import numpy as np
from quadsim_ros.kernel import Records, layout
FACTOR, LIMIT, OFFSET, UNUSED = 2.0, 4, 0.0, "any"
TABLE = np.array([0.0, 0.5])
ROW = layout(first="f8", second="f8", slots=("f8", (LIMIT,)))
class Pair(NamedTuple):
    left: float
    right: float
Rows = Annotated[Records, ROW]
def read_a_file(): return "a message"
""",
    "callee.py": """
from quadsim_ros import figure
from quadsim_ros.figure import FACTOR, TABLE
from quadsim_ros.kernel import kernel
@kernel
def inner(x, extra=0.0):
    "Some words."
    return FACTOR * x + 1.0 + extra + figure.OFFSET + TABLE[0]
@kernel
def unreached(x): return x + 7.0
def chained(first, second): return kernel(lambda x: second(first(x)))
same = chained(kernel(lambda x: x * 1), kernel(lambda x: x + 0))
""",
    "caller.py": """
from quadsim_ros.callee import inner, same
from quadsim_ros.figure import Rows
from quadsim_ros.kernel import entry
@entry
def outer(x): return same(inner(x))
@entry
def read(rows: Rows, pair): return rows[0]["second"] + len(rows[0]["slots"]) + pair.left
""",
}

RUN = "from quadsim_ros.caller import outer; print(outer(10.0))"
REPORT = """
import gc, sys
gc.disable()
sys.modules["scipy.linalg"] = None  # as in start_numba, to start sooner
import numpy as np
from quadsim_ros.kernel.cache import is_complete, mark_complete
was_complete = is_complete("all")
assert "numba" not in sys.modules
from quadsim_ros import caller, figure
rows = np.zeros(1, figure.ROW)
rows.view("f8")[:2] = 100, 200
total = caller.outer(10.0) + caller.read(rows, figure.Pair(1000.0, 2000.0))
mark_complete("all")
missed = [name for name in ("outer", "read") if getattr(caller, name).compiled.stats.cache_misses]
print((total, missed, was_complete))
"""
TOTAL = 21 + 200 + 4 + 1000


@pytest.fixture
def package(sandbox):
    """The decorators and three small files, with a cache of their own."""
    folder = sandbox.folder / "quadsim_ros"
    folder.mkdir()
    for source in (ROOT / "quadsim_ros").glob("*.py"):
        shutil.copy(source, folder)
    shutil.copytree(ROOT / "quadsim_ros" / "kernel", folder / "kernel")
    for name, text in SOURCES.items():
        (folder / name).write_text(text)
    sandbox.environment |= {
        "XDG_CACHE_HOME": str(sandbox.folder / "cache"),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    return folder


def report(sandbox):
    """The entries' sum, which of them were compiled, and whether all was said to be cached."""
    run = sandbox.python("-c", REPORT)
    assert run.status == 0, run.output
    return ast.literal_eval(run.stdout)


def edit_keeping_time(file, old, new):
    before, text = file.stat(), file.read_text()
    assert old in text
    file.write_text(text.replace(old, new))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


# The file, the old and the new text, what that adds to the sum, and which entry it reaches.
EDITS = {
    "callee": ("callee.py", "1.0", "5.0", 4, "outer"),
    "constant": ("figure.py", "2.0", "3.0", 10, "outer"),
    "layout": ("figure.py", 'first="f8", second="f8"', 'second="f8", first="f8"', -100, "read"),
    "limit": ("figure.py", "4,", "6,", 2, "read"),
    "default": ("callee.py", "extra=0.0", "extra=3.0", 3, "outer"),
    "member of a module": ("figure.py", '0.0, "any"', '8.0, "any"', 8, "outer"),
    "array": ("figure.py", "[0.0,", "[9.0,", 9, "outer"),
    "closure": ("callee.py", "x + 0", "x + 6", 6, "outer"),
}


def test_an_edit_compiles_again_just_the_entry_that_it_reaches(sandbox, package):
    total = TOTAL
    assert report(sandbox) == (total, ["outer", "read"], False)
    for what, (name, old, new, gain, reached) in EDITS.items():
        edit_keeping_time(package / name, old, new)
        total += gain
        assert report(sandbox) == (total, [reached], False), what
    assert len(list((sandbox.folder / "cache/quadsim_ros").iterdir())) == 8  # of nine versions

    # Neither the code nor an annotation names this tuple, and Numba's type for it stays the same.
    swap = "left: float\n    right: float", "right: float\n    left: float"
    edit_keeping_time(package / "figure.py", *swap)
    assert report(sandbox)[:2] == (total + 1000, ["read"])


def test_an_edit_elsewhere_or_a_reinstall_compiles_nothing(sandbox, package):
    sandbox.environment["PYTHONHASHSEED"] = "1"
    assert report(sandbox) == (TOTAL, ["outer", "read"], False)
    edit_keeping_time(package / "figure.py", '"a message"', '"another"')
    edit_keeping_time(package / "figure.py", '"any"', '"other"')
    edit_keeping_time(package / "callee.py", "7.0", "8.0")
    edit_keeping_time(package / "callee.py", '"Some words."', '"Other words."\n    # A comment.')
    edit_keeping_time(package / "caller.py", "@entry", "\n\n@entry")
    moved = package.rename(sandbox.folder / "quadsim_ros_moved")
    shutil.copytree(moved, sandbox.folder / "elsewhere/quadsim_ros", copy_function=shutil.copy)
    sandbox.environment |= {"PYTHONPATH": str(sandbox.folder / "elsewhere"), "PYTHONHASHSEED": "2"}
    assert report(sandbox) == (TOTAL, [], True)

    sandbox.environment["NUMBA_BOUNDSCHECK"] = "1"
    assert report(sandbox) == (TOTAL, ["outer", "read"], False)


def test_where_no_cache_can_be_written_nothing_is_kept(sandbox, package):
    sandbox.environment["XDG_CACHE_HOME"] = str(package / "events.py")
    assert report(sandbox) == (TOTAL, ["outer", "read"], False)
    assert not list(sandbox.folder.rglob("*.nb[ic]"))


def test_a_value_that_cannot_be_fingerprinted_is_refused():
    opaque = types.SimpleNamespace(gain=2.0)
    with pytest.raises(TypeError, match=r"names namespace\(gain=2.0\)"):
        fingerprint(lambda x: opaque.gain * x)


# Each round takes new dispatchers, which read the disk as a new process would.
DAMAGING = """
import importlib, os, pathlib, struct
from quadsim_ros import caller
from quadsim_ros.kernel.cache import cache_folder

def run():
    outer = importlib.reload(caller).outer
    return outer(10.0), bool(outer.compiled.stats.cache_hits)

damages = {
    "emptied": lambda data: b"",
    "cut": lambda data: data[: len(data) // 2],
    "zeroed": lambda data: bytes(len(data)),
    "garbled": lambda data: data[:40] + bytes(byte ^ 0x55 for byte in data[40:]),
    "another constant": lambda data: data.replace(struct.pack("d", 1), struct.pack("d", 4)),
}
assert run() == (21, False)
for name, damage in damages.items():
    (file,) = pathlib.Path(os.environ["XDG_CACHE_HOME"]).rglob("*.nbc")
    whole = file.read_bytes()
    assert damage(whole) != whole
    file.write_bytes(damage(whole))
    file.with_name("sources").write_bytes(damage(file.with_name("sources").read_bytes()))
    assert cache_folder.__wrapped__() == file.parent
    assert run() == (21, False) and run() == (21, True), name
"""


def test_a_damaged_cache_gives_the_right_result_and_heals(sandbox, package):
    run = sandbox.python("-c", DAMAGING)
    assert run.status == 0, run.output


def test_damage_withdraws_the_word_that_all_is_compiled(tmp_path, monkeypatch, capsys):
    """So that the starter compiles once, and not each node or worker for itself."""
    monkeypatch.setattr(kernel_cache, "cache_folder", lambda: tmp_path)
    for part in ("flight code", "camera"):
        kernel_cache.mark_complete(part)
    assert kernel_cache.is_complete("camera") and not kernel_cache.is_complete("batch")
    (tmp_path / "render.nbc").write_bytes(b"cut")
    assert not kernel_cache.is_complete("flight code") and not kernel_cache.is_complete("camera")
    assert capsys.readouterr().err.count("is damaged") == 1 and not list(tmp_path.iterdir())


def test_a_full_disk_costs_only_the_cache_and_is_named(sandbox, package):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))"
    run = sandbox.python("-c", f"{limit}; {RUN}")
    assert run.status == 0 and run.stdout.split()[-1] == "21.0", run.output
    assert re.search(r"caller\.outer.*: cannot be written: File too large", run.output)


SHARING = """
from quadsim_ros.kernel import worker as compile_worker
from quadsim_ros.kernel import cache as kernel_cache
assert kernel_cache.cache_folder() is None
kernel_cache.use_temporary_cache()
assert compile_worker.start_worker("quadsim_ros.job").wait() == 0
"""


def test_where_no_cache_can_be_written_a_run_shares_one_and_removes_it(sandbox, package, write):
    (package / "job.py").write_text(RUN)
    (temporary := sandbox.folder / "tmp").mkdir()
    sandbox.environment |= {"XDG_CACHE_HOME": str(write("file", "")), "TMPDIR": str(temporary)}
    found = "; stats = outer.compiled.stats; print(len(stats.cache_hits), stats.cache_path)"
    run = sandbox.python("-c", SHARING + RUN + found)
    assert run.status == 0 and f"1 {temporary}" in run.stdout, run.output
    assert not list(temporary.iterdir())


def test_a_user_with_no_home_has_no_cache(monkeypatch):
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(os, "getuid", lambda: 2**31 - 5)  # as in a container, with no such account
    assert kernel_cache.cache_folder.__wrapped__() is None
