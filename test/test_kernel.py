import os
import re
import shutil

import pytest
from harness import ROOT

from quadsim_ros.kernel import cache as kernel_cache

# A cached entry whose callee, and the constant that it uses, live in two other files.
SOURCES = {
    "figure.py": "FACTOR = 2.0\n",
    "callee.py": """
from quadsim_ros.figure import FACTOR
from quadsim_ros.kernel import kernel
@kernel
def inner(x): return FACTOR * x + 1.0
""",
    "caller.py": """
from quadsim_ros.callee import inner
from quadsim_ros.kernel import entry
@entry
def outer(x): return inner(x)
""",
}


RUN = "from quadsim_ros.caller import outer; print(outer(10.0))"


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
        "NUMBA_DEBUG_CACHE": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    return folder


def test_an_edited_kernel_is_never_served_from_the_cache(sandbox, package):
    def result_and_whether_cached():
        run = sandbox.python("-c", RUN)
        assert run.status == 0, run.output
        return float(run.stdout.split()[-1]), "data loaded from" in run.stdout

    def edit_keeping_size_and_time(name, old, new):
        before = (package / name).stat()
        (package / name).write_text(SOURCES[name].replace(old, new))
        os.utime(package / name, ns=(before.st_atime_ns, before.st_mtime_ns))

    assert result_and_whether_cached() == (21, False)
    assert result_and_whether_cached() == (21, True)
    package = package.rename(sandbox.folder / "quadsim_ros_moved")
    reinstalled = sandbox.folder / "elsewhere" / "quadsim_ros"
    package = shutil.copytree(package, reinstalled, copy_function=shutil.copy)
    sandbox.environment["PYTHONPATH"] = str(package.parent)
    assert result_and_whether_cached() == (21, True)
    edit_keeping_size_and_time("callee.py", "1.0", "5.0")
    assert result_and_whether_cached() == (25, False)
    edit_keeping_size_and_time("figure.py", "2.0", "3.0")
    assert result_and_whether_cached() == (35, False)
    assert not list(package.rglob("*.nbi"))

    sandbox.environment["XDG_CACHE_HOME"] = str(package / "events.py")  # cannot be written
    assert result_and_whether_cached() == (35, False)
    assert not list(package.rglob("*.nbi"))


# Each round takes new dispatchers, which read the disk as a new process would.
DAMAGING = """
import importlib, os, pathlib, struct
from quadsim_ros import caller

def run():
    outer = importlib.reload(caller).outer
    return outer(10.0), bool(outer._compiled.stats.cache_hits)

damages = {
    "emptied": lambda data: b"",
    "cut": lambda data: data[: len(data) // 2],
    "zeroed": lambda data: bytes(len(data)),
    "garbled": lambda data: data[:40] + bytes(byte ^ 0x55 for byte in data[40:]),
    "another constant": lambda data: data.replace(struct.pack("d", 1), struct.pack("d", 4)),
}
assert run() == (21, False)
for pattern in ("*.nbc", "*.nbi", "*.py"):
    for name, damage in damages.items():
        (file,) = pathlib.Path(os.environ["XDG_CACHE_HOME"]).rglob(pattern)
        whole = file.read_bytes()
        file.write_bytes(damage(whole))
        assert damage(whole) != whole or pattern != "*.nbc"
        assert run()[0] == 21 and run() == (21, True), (pattern, name)
        assert pattern != "*.py" or file.read_bytes() == whole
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
    run = sandbox.python("-c", SHARING + RUN)
    assert run.status == 0 and f"data loaded from '{temporary}" in run.stdout, run.output
    assert not list(temporary.iterdir())


def test_a_user_with_no_home_has_no_cache(monkeypatch):
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(os, "getuid", lambda: 2**31 - 5)  # as in a container, with no such account
    assert kernel_cache.cache_folder.__wrapped__() is None


def test_folders_outside_the_hash_hold_no_kernels():
    sources = [
        source
        for folder in kernel_cache._FOLDERS_WITHOUT_KERNELS
        for source in (ROOT / "quadsim_ros" / folder).rglob("*.py")
    ]
    assert sources
    assert not [
        s
        for s in sources
        if re.search(r"^@(kernel|entry|threaded_entry)", s.read_text(), re.MULTILINE)
    ]
