import os
import re

import pytest
from harness import ROOT
from samples import SAMPLES, file_name, reading

from quadsim_ros import InputError, load_vehicle
from quadsim_ros.formats import limits
from quadsim_ros.formats.table import read_table


def test_the_page_lists_every_limit_in_order():
    page = (ROOT / "docs/files.md").read_text().partition("## Limits")[2]
    rows = re.findall(r"\| ([\d,]+) (MiB)?[^|]*\|\n", page)
    listed = [int(number.replace(",", "")) * (2**20 if unit else 1) for number, unit in rows]
    assert listed == [value for name, value in vars(limits).items() if name.startswith("MAX_")]


@pytest.mark.parametrize("kind", SAMPLES)
def test_what_is_no_ordinary_file_is_refused_unread(kind, tmp_path):
    path = tmp_path / file_name(kind)
    os.mkfifo(path)
    with pytest.raises(InputError, match="a pipe or a device"):
        reading(kind, path)
    path.unlink()
    with path.open("wb") as sparse:
        sparse.truncate(2**30)
    with pytest.raises(InputError, match="larger than the limit"):
        reading(kind, path)
    for name in ("a\0b.yaml", "~no-such-user/a.yaml", "x" * 5000):
        with pytest.raises(InputError):
            reading(kind, type(path)(name))


def repeated(item, count):
    return f"[&a {item}{', *a' * (count - 1)}]"


def nested_aliases(levels, each):
    lines = (f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * each)}]" for n in range(1, levels))
    return "a0: &a0 x\n" + "\n".join(lines)


BEYOND = {
    "alias bomb": ("world", nested_aliases(30, 9), "more than 500000 values"),
    "deep aliases": ("world", nested_aliases(40, 1), "nested deeper than 32"),
    "deep lists": ("world", "a: " + "[" * 1_000_000, "nested deeper|nesting depth"),
    "deep key": ("world", f"? {'a.' * 5000}a\n: 1", "nested deeper than 32"),
    "huge integer": ("world", "gravity: " + "9" * 100_000, "expected a finite number"),
    "rotors": ("vehicle", f"rotors: {repeated('{}', 33)}", "33 given; allowed: 1 to 32"),
    "image": ("vehicle", "extends: rp1\ncamera.width: 3841", "allowed: 16 to 3840"),
    "rate": ("vehicle", "extends: rp1\nsensors.range.rate: 1001", "allowed: 0.01 to 1000 Hz"),
    "obstacles": (
        "world",
        f"obstacles: {repeated('{shape: sphere, position: [0, 0, 0], radius: 1}', 10_001)}",
        "10001 given",
    ),
    "repeats": (
        "mission",
        "steps: " + "[repeat: {times: 9999, steps: " * 9 + "[land]" + "}]" * 9,
        "more than 20000 steps",
    ),
    "vehicles": ("fleet", f"vehicles: {repeated('{}', 101)}", "101 given"),
    "flights": ("sweep", "grid: {a: &a {min: 0, max: 1, count: 1001}, b: *a}", "1000000 flights"),
}


@pytest.mark.parametrize(("kind", "text", "message"), BEYOND.values(), ids=BEYOND)
def test_a_document_beyond_a_limit_is_refused(write, kind, text, message):
    with pytest.raises(InputError, match=message) as refusal:
        reading(kind, write("f.yaml", f"format: 1\n{text}"))
    assert len(str(refusal.value)) < 400


def test_a_chain_of_bases_may_be_as_long_as_the_limit(write):
    base = "rp1_ideal"
    paths = [
        base := write(f"{n}.yaml", f"format: 1\nextends: {base}")
        for n in range(limits.MAX_EXTENDS + 1)
    ]
    assert load_vehicle(paths[-2]).mass == load_vehicle("rp1_ideal").mass
    with pytest.raises(InputError, match="more than 32 bases"):
        load_vehicle(paths[-1])


def test_python_values_have_the_same_limits():
    endless = []
    endless.append(endless)
    for value, message in ((endless, "nested deeper"), (10**5000, "finite number")):
        with pytest.raises(InputError, match=message):
            load_vehicle("rp1", {"mass": value})


@pytest.mark.parametrize(
    ("row", "count", "message"),
    [
        ("1,2\n", limits.MAX_LINES + 1, "more than 5000000 lines"),
        ("1,", limits.MAX_LINE_LENGTH, "t.csv:2: longer than 100000 characters"),
        ("1,2\n", 10_001, "more than 100000000 cells"),
    ],
)
def test_a_table_beyond_a_limit_is_refused(write, row, count, message):
    with pytest.raises(InputError, match=message):
        read_table(write("t.csv", "x," * 10_000 + "\n" + row * count))
