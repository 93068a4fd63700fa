"""Text that a spreadsheet would take for a formula stays text, and numbers stay numbers."""

import csv

import pytest
from command import quadsim

pytest.importorskip("rosbags")

from made_bags import STORE, text_message, write_bag

TEXTS = ["=1+1", "+49", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1"]


def exported(here, kind, messages):
    write_bag(here / "bag", [("/topic", kind, n, bytes(data)) for n, data in enumerate(messages)])
    assert quadsim("export", "bag", "--format", "csv").status == 0
    with (here / "bag_export/topics/topic.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_text_that_begins_like_a_formula_gets_an_apostrophe(here):
    rows = exported(here, "std_msgs/msg/String", map(text_message, [*TEXTS, "a=b"]))
    assert [row["data"] for row in rows] == [*(f"'{text}" for text in TEXTS), "a=b"]


def test_negative_numbers_stay_numbers_even_in_the_text_of_a_status(here):
    kind, pair = "diagnostic_msgs/msg/DiagnosticStatus", STORE.types["diagnostic_msgs/msg/KeyValue"]
    status = STORE.types[kind](0, "-name", "", "", [pair("z", "-1.5e-3"), pair("note", "-1+A1")])
    (row,) = exported(here, kind, [STORE.serialize_cdr(status, kind)])
    assert (row["name"], row["values.z"], row["values.note"]) == ("'-name", "-1.5e-3", "'-1+A1")


def test_a_negative_field_stays_a_number(here):
    kind = "geometry_msgs/msg/Point"
    (row,) = exported(here, kind, [STORE.serialize_cdr(STORE.types[kind](-1.5, 0.0, 0.0), kind)])
    assert row["x"] == "-1.5"
