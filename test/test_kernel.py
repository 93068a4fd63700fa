import os
import re
import shutil

from harness import ROOT

from quadsim_ros import kernel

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


def test_an_edited_kernel_is_never_served_from_the_cache(sandbox):
    package = sandbox.folder / "quadsim_ros"
    package.mkdir()
    for name in ("__init__.py", "kernel.py"):
        shutil.copy(ROOT / "quadsim_ros" / name, package)
    for name, text in SOURCES.items():
        (package / name).write_text(text)
    sandbox.environment |= {
        "XDG_CACHE_HOME": str(sandbox.folder / "cache"),
        "NUMBA_DEBUG_CACHE": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
    }

    def result_and_whether_cached():
        run = sandbox.python("-c", "from quadsim_ros.caller import outer; print(outer(10.0))")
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

    sandbox.environment["XDG_CACHE_HOME"] = str(package / "kernel.py")  # cannot be written
    assert result_and_whether_cached() == (35, False)
    assert not list(package.rglob("*.nbi"))


def test_folders_outside_the_hash_hold_no_kernels():
    sources = [
        source
        for folder in kernel._FOLDERS_WITHOUT_KERNELS
        for source in (ROOT / "quadsim_ros" / folder).rglob("*.py")
    ]
    assert sources
    assert not [
        s
        for s in sources
        if re.search(r"^@(kernel|entry|threaded_entry)", s.read_text(), re.MULTILINE)
    ]
