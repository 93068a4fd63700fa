import importlib
import importlib.util
import re
import sys

import pytest
from harness import ROOT
from record_keys import problems_in

from quadsim_ros.errors import InputError

HAS_KEYS_OR_KERNELS = re.compile(r"""[\w\])]\[["']\w+["']\]|^ *@\w*(kernel|entry)$""", re.MULTILINE)


def modules_to_check():
    for source in sorted((ROOT / "quadsim_ros").rglob("*.py")):
        if HAS_KEYS_OR_KERNELS.search(source.read_text()):
            name = ".".join(source.relative_to(ROOT).with_suffix("").parts)
            try:
                yield importlib.import_module(name.removesuffix(".__init__"))
            except InputError:  # it says which extra to install
                continue
            except ImportError as error:  # ROS 2 may be missing too
                if error.name.startswith("quadsim_ros"):
                    raise


def test_every_record_key_in_the_package_is_a_field_of_its_layout():
    modules = list(modules_to_check())
    assert "quadsim_ros.simulation.tick" in [module.__name__ for module in modules]
    assert [problem for module in modules for problem in problems_in(module)] == []


@pytest.fixture
def load(write, monkeypatch):
    def load_text(name, text):
        spec = importlib.util.spec_from_file_location(name, write(f"{name}.py", text))
        monkeypatch.setitem(sys.modules, name, module := importlib.util.module_from_spec(spec))
        spec.loader.exec_module(module)
        return module

    return load_text


@pytest.mark.parametrize(
    ("source", "before", "key"),
    [
        ("control/ground.py", 'ground["', "falls_at"),  # a parameter
        ("control/cascade.py", 'controller["ground"]["', "phase"),  # a nested field
        ("control/rotor_watch.py", 'watch["', "patience"),  # tuple unpacking
        ("simulation/tick.py", 'navigators[0]["', "journal"),  # a row of a NamedTuple's field
        ("estimation/aiding.py", 'variance)["', "slopes"),  # an annotated return
        ("mission/course.py", 'self._guide["', "step_ends"),  # an attribute, never compiled
        ("simulation/off_track.py", 'esc["', "overheated"),  # a loop's variable
        ("simulation/sensing.py", 'samples[name]["', "fresh"),  # any field of a record
    ],
)
def test_a_planted_misspelling_is_found(load, source, before, key):
    text = (ROOT / "quadsim_ros" / source).read_text()
    line = text[: text.index(before + key)].count("\n") + 1
    planted = load("planted", text.replace(before + key, f"{before}x{key}", 1))
    (problem,) = [each for each in problems_in(planted) if "is unknown" not in each]
    assert problem.startswith(f"planted:{line}: ") and problem.endswith(f"has no field 'x{key}'")


UNCHECKABLE = """\
from quadsim_ros.control.reference import Guidance, hold_at
from quadsim_ros.kernel import Record, Records, entry, kernel
@kernel
def one(record: Record): return record["time"]
@entry
def many(records: Records): pass
def interpreted(table: dict, guidance: Guidance): hold_at(table["any"], 0.0, guidance["now"])
"""


def test_a_kernel_that_cannot_be_checked_and_a_record_of_another_layout_are_refused(load):
    assert problems_in(load("bare", UNCHECKABLE)) == [
        "bare:4: record has no layout",
        "bare:4: the layout of record is unknown",
        "bare:6: records has no layout",
        "bare:7: hold_at takes another layout as reference",
    ]
