import math

import pytest

from quadsim_ros import load_world
from quadsim_ros.simulation.setup.preflight import preflight
from quadsim_ros.specs.parameters import resolve_settings

CANBERRA = {"latitude_deg": -35.3633, "longitude_deg": 149.1652, "altitude": 584}
USUAL = (0.8, 19.2, -45.4)


def test_the_field_follows_the_origin_unless_it_is_given():
    pytest.importorskip("pygeomag")
    east, north, up = load_world({"origin": CANBERRA}).magnetic_field_ut
    # There it is about 58 uT, 12.5 degrees east of north, and points 66 degrees upward.
    assert math.hypot(east, north, up) == pytest.approx(58, abs=0.5)
    assert math.degrees(math.atan2(east, north)) == pytest.approx(12.5, abs=0.5)
    assert math.degrees(math.atan2(up, math.hypot(east, north))) == pytest.approx(66, abs=0.5)
    given = {"origin": CANBERRA, "magnetic_field_ut": list(USUAL)}
    assert load_world(given).magnetic_field_ut == load_world("windy").magnetic_field_ut == USUAL


def test_it_follows_a_plans_home(write):
    pytest.importorskip("pygeomag")
    rows = ["0 1 0 16 0 0 0 0 -35.3633 149.1652 584 1", "1 0 3 22 0 0 0 0 0 0 5 1"]
    plan = preflight(resolve_settings(), write("trip.txt", "\n".join(["QGC WPL 110", *rows])))
    assert plan.scene.site.magnetic_field_ut == load_world({"origin": CANBERRA}).magnetic_field_ut
    assert plan.scene.site.magnetic_field_ut[2] > 0


def test_without_the_library_a_notice_says_so(sandbox, write):
    sandbox.uninstall("pygeomag")
    world = write("south.yaml", f"format: 1\norigin: {CANBERRA}\n")
    check = sandbox.quadsim("check", world)
    assert check.status == 0 and check.output.count("does not follow the origin") == 1
    assert "pygeomag>=" in check.output
