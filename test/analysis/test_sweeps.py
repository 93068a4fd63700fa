import csv

import numpy as np
import pytest

from quadsim_ros import fly
from quadsim_ros.analysis.sweeps.flying import measure, unflown
from quadsim_ros.analysis.sweeps.job import prepare_job
from quadsim_ros.analysis.sweeps.results_store import ResultsStore
from quadsim_ros.analysis.sweeps.sweep import load_sweep, written
from quadsim_ros.errors import InputError


@pytest.fixture
def sweep_file(write):
    return lambda text: write("sweep.yaml", f"format: 1\n{text}\n")


def column(sweep, name):
    return [written(sweep.varied(row)[name]) for row in range(sweep.size)]


@pytest.mark.parametrize(
    ("distribution", "low", "median", "high"),
    [
        ("{uniform: [1, 3]}", 1, 2, 3),
        ("{log_uniform: [1, 4]}", 1, 2, 4),
        ("{integer: [1, 3]}", 1, 2, 3),
        ("{choice: [1, 2, 7]}", 1, 2, 7),
        ("{normal: {mean: 1, sd: 1, min: 1, max: 2}}", 1, 1.44, 2),
    ],
)
def test_draws_follow_their_distribution(sweep_file, distribution, low, median, high):
    sweep = load_sweep(sweep_file(f"random: {{mission.speed: {distribution}}}\nsamples: 2000"))
    drawn = np.array(column(sweep, "mission.speed"), float)
    assert low <= drawn.min() and drawn.max() <= high
    assert np.percentile(drawn, [0, 50, 100]) == pytest.approx([low, median, high], abs=0.08)


def test_grid_points_share_their_draws(sweep_file):
    grid = "grid: {simulator.initial.yaw: {min: -0.3, max: 0.1, step: 0.1}}"
    sweep = load_sweep(sweep_file(f"{grid}\nsamples: 2"))
    assert column(sweep, "simulator.initial.yaw") == ["-0.3", "-0.2", "-0.1", "0", "0.1"] * 2
    seeds = column(sweep, "simulator.seed")
    assert len(set(seeds[:5])) == len(set(seeds[5:])) == 1 and seeds[0] != seeds[5]


def test_a_row_is_the_flight_with_its_settings():
    job = prepare_job("robustness")
    settings = {name: value.plain() for name, value in job.sweep.varied(17).items()}
    assert measure(job, 17)["trace_sha256"] == fly(parameters=settings).trace_sha256


def test_a_fleet_flies_without_its_files(sweep_file, write):
    files = [
        write("mine.yaml", "{format: 1, extends: x500}"),
        write("pair.yaml", "{format: 1, vehicles: [{vehicle: mine.yaml}, {}]}"),
    ]
    job = prepare_job(sweep_file("set: {duration: 1, seed: 3}\ngrid: {vehicles: [1, pair.yaml]}"))
    expected = fly(vehicles=files[1], duration=1, seed=3).trace_sha256
    for file in files:
        file.unlink()
    assert measure(job, 1)["trace_sha256"] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("grid: {simulator.tik: [0.004]}", r'sweep.yaml:2: simulator.tik: .*mean "tick"'),
        ("grid: {simulator.overrides.mas: [1]}", 'did you mean "mass"'),
        ("grid: {vehicle: [rp1, gone.yaml]}", "sweep.yaml:2: gone.yaml: no such vehicle"),
        ("grid: {vehicle: rp1}", "expected a list"),
        ("random: {mission.speed: {unifrom: [1, 2]}}", 'did you mean "uniform"'),
        ("random: {mission.speed: {uniform: [2, 1]}}", "lower end comes first"),
        ("criteria: {tracking_rm: {max: 1}}", 'did you mean "tracking_rms"'),
        ("set: {seed: 1}\ngrid: {simulator.seed: [1]}", 'also under "set"'),
        ("set: {mission: none}", "never ends"),
    ],
)
def test_a_bad_sweep_is_refused_before_it_flies(sweep_file, text, message):
    with pytest.raises(InputError, match=message):
        prepare_job(sweep_file(text))


def test_rows_outlast_new_criteria_but_not_a_changed_file(sweep_file, write, tmp_path):
    def reopened(text):
        book = ResultsStore(tmp_path / "out", job := prepare_job(sweep_file(text)))
        with book.opened():
            if not book.rows:
                book.add(0, measure(job, 0))
        return book.rows[0]["missed"]

    write("mine.yaml", "{format: 1, extends: rp1}")
    assert reopened("set: {vehicle: mine.yaml}") == ""
    stricter = "samples: 2\ncriteria: {sim_time: {max: 1}}\nset: {vehicle: mine.yaml}"
    assert reopened(stricter) == "sim_time"
    with pytest.raises(InputError, match="has changed"):
        reopened("set: {vehicle: mine.yaml, duration: 3}")
    write("mine.yaml", "{format: 1, extends: x500}")
    with pytest.raises(InputError, match="has changed"):
        reopened(stricter)


def test_a_folder_in_other_use_is_refused(tmp_path, write):
    job = prepare_job("robustness")
    write("rows.csv", "mine")
    with pytest.raises(InputError, match="other files"), ResultsStore(tmp_path, job).opened():
        pass
    second = ResultsStore(tmp_path / "out", job).opened()
    with (
        ResultsStore(tmp_path / "out", job).opened(),
        pytest.raises(InputError, match="another"),
        second,
    ):
        pass


@pytest.mark.parametrize(
    "text",
    [
        "set: {mission: square, mission.speed: 2}",
        "grid: {mission.speed: [2], mission: [square]}",
        "random: {mission: {choice: [square]}, mission.speed: {uniform: [2, 2]}}",
        "extends: base.yaml\nset: {mission.speed: 2}",
    ],
)
def test_a_short_name_may_stand_beside_its_nodes_other_settings(sweep_file, write, text):
    write("base.yaml", "format: 1\nset: {mission: square}")
    sweep = load_sweep(sweep_file(text))
    mission = sweep.request(sweep.varied(0)).settings().mission
    assert (mission.mission, mission.speed) == ("square", 2)


def test_a_misspelt_kind_of_event_is_refused_since_it_could_never_fail_a_flight(sweep_file):
    with pytest.raises(InputError, match=r"without_events.*collision"):
        load_sweep(sweep_file("criteria: {without_events: [colision]}"))


@pytest.mark.parametrize(
    ("criteria", "missed"), [("{}", ["outcome"]), ("{outcome: off_track}", [])]
)
def test_off_track_fails_a_sweep_unless_it_is_expected(sweep_file, criteria, missed):
    sweep = load_sweep(sweep_file(f"criteria: {criteria}"))
    assert sweep.criteria.missed(unflown("off_track", "")) == missed


def test_text_stays_text_in_the_table_and_reads_back_the_same(sweep_file, tmp_path):
    texts = ["=1+1", "+x", "-2+3", "@A1", "'=quoted", "'plain", "-1.5e-3"]
    job = prepare_job(sweep_file("grid: {simulator.overrides.name: ['=A1']}\nsamples: 7"))
    with (book := ResultsStore(tmp_path / "out", job)).opened():
        for row, text in enumerate(texts):
            book.add(row, unflown("refused", text) | {"final_x": "-0.25"})
    rows = list(csv.DictReader(book.table.read_text().splitlines()))
    cells = ["'=1+1", "'+x", "'-2+3", "'@A1", "''=quoted", "'plain", "-1.5e-3"]
    assert [row["detail"] for row in rows] == cells
    assert {(row["simulator.overrides.name"], row["final_x"]) for row in rows} == {
        ("'=A1", "-0.25")
    }
    (again := ResultsStore(book.folder, job)).read()
    assert again.rows == book.rows and [row["detail"] for row in again.rows.values()] == texts


def test_a_stray_byte_is_spelt_out_in_a_row_and_refused_in_the_table(sweep_file, tmp_path):
    job = prepare_job(sweep_file("samples: 2"))
    with (book := ResultsStore(tmp_path / "out", job)).opened():
        book.add(0, unflown("refused", "caf\udce9.yaml"))
    assert b"caf\\udce9.yaml" in book.table.read_bytes()
    book.table.write_bytes(book.table.read_bytes().replace(b"refused", b"ref\xffsed"))
    with pytest.raises(InputError, match=r"rows\.csv:2: not as the sweep wrote it"):
        ResultsStore(book.folder, job).read()
