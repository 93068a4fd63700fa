import codecs

import numpy as np
import pytest

from quadsim_ros import InputError, load_vehicle
from quadsim_ros.specs.presets import presets

BASE = "format: 1\nextends: rp1_ideal\n"


def test_numbers_may_be_integers_or_bare_exponents(write):
    vehicle = load_vehicle(write("v.yaml", BASE + "mass: 2\ninertia: [3e-3, 0.003, 5E-3]"))
    assert (vehicle.mass, vehicle.inertia) == (2.0, (0.003, 0.003, 0.005))


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-le"),
        lambda text: text.encode("cp1252"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("mass", "Mass").encode(),
    ],
)
@pytest.mark.filterwarnings("ignore:.*read as Windows-1252")
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "v.yaml").write_bytes(saved(BASE + "name: Libellule à 2 kg\nmass: 2\n"))
    vehicle = load_vehicle(tmp_path / "v.yaml")
    assert (vehicle.name, vehicle.mass) == ("Libellule à 2 kg", 2)


def test_only_a_written_null_removes_a_section(write):
    base = "format: 1\nextends: rp1\npower:"
    assert load_vehicle(write("v.yaml", base)).power == load_vehicle("rp1").power
    assert load_vehicle(write("v.yaml", base + " null")).power is None


def test_later_layers_win_for_all_rotors_or_for_one(write):
    write("base.yaml", BASE + "rotor1: {km: 0.5, kf: 1e-6}")
    child = write("child.yaml", "format: 1\nextends: base.yaml\nrotor: {km: 0.02}")
    vehicle = load_vehicle(child, {"rotor3.kf": 2e-6})
    assert [rotor.km for rotor in vehicle.rotors] == [0.02] * 4
    assert [rotor.kf for rotor in vehicle.rotors] == [8.9e-7, 1e-6, 8.9e-7, 2e-6]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BASE + "mas: 1", 'v.yaml:3: mas: unknown key; did you mean "mass"?'),
        (BASE + "rotor2:\n  spn: cw", 'v.yaml:4: rotors[2].spn: unknown key; did you mean "spin"?'),
        (BASE + "mass: -1", "v.yaml:3: mass: -1 is out of range; allowed: 0.001 to 5000 kg"),
        (BASE + "mass: 1,2", "write decimals with a point"),
        (BASE + "mass: .nan", "expected a finite number"),
        (BASE + "mass: true", "expected a finite number"),
        (BASE + "mass: 1\nmass: 2", "v.yaml:4: mass: given twice"),
        (BASE + "inertia: [1, 1]", "expected 3 values, got 2"),
        (BASE + "inertia: [1, 1, 3]", "v.yaml:3: inertia: no real body"),
        (BASE + "rotor7: {km: 0}", "no such rotor"),
        (BASE + "mass: [1", "not valid YAML"),
        (BASE + "name: &a [*a]", "needs a complete &a"),
        ("format: 1\nextends: v.yaml", "extend each other"),
        ("format: 2", "reads format 1"),
        ("mass: 1", "format: missing"),
        ("format: 1\nmass: 1", "inertia: missing"),
        ("- 1", "expected keys with values"),
    ],
)
def test_a_bad_file_is_refused_with_its_place_and_cause(write, text, message):
    with pytest.raises(InputError) as refusal:
        load_vehicle(write("v.yaml", text))
    assert message in str(refusal.value)


@pytest.mark.parametrize("name", presets("vehicle"))
def test_every_preset_controls_four_axes_and_survives_its_description(name):
    vehicle = load_vehicle(name)
    assert np.linalg.matrix_rank(vehicle.effectiveness) == 4
    assert load_vehicle(vehicle.describe()) == vehicle
