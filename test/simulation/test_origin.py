"""GNSS fixes are about an imported plan's home, unless the world sets an origin."""

import pytest
from plan_samples import HOME, item, plan, wpl

from quadsim_ros import load_world
from quadsim_ros.formats.schema import to_plain
from quadsim_ros.simulation.setup.fleet import plan_fleet
from quadsim_ros.simulation.setup.preflight import preflight
from quadsim_ros.simulation.setup.request import Request
from quadsim_ros.specs.parameters import argument_layers, resolve_settings

LEG = item(16, at=(0, 30), up=5)


def origin_of(flight):
    return tuple(to_plain(flight.scene.world.origin).values())


def moves_home(flight):
    return any("is moved to the world's origin" in notice for notice in flight.notices)


@pytest.mark.parametrize(
    ("text", "origin"),
    [
        (wpl(LEG), HOME),
        (plan(LEG), HOME),
        ("QGC WPL 110\n0 1 3 22 0 0 0 0 -33 151 5 1", (-33, 151, 0)),
        ("lat,lon,alt\n45,7,5\n45.001,7,5", (45, 7, 0)),
        ("t,lat,lon,amsl\n0,45,7,400\n9,45.0001,7,405", (45, 7, 400)),
        ("QGC WPL 110\n0 1 3 22 0 0 0 0 0 0 5 1", (52, 4, 0)),
        ("x,y,z\n0,0,2\n1,0,2", (52, 4, 0)),
    ],
)
def test_the_origin_is_the_plans_home(write, text, origin):
    flight = preflight(resolve_settings(), write("m.txt", text), world="course")
    assert origin_of(flight) == origin and not moves_home(flight)


@pytest.mark.parametrize("origin", [(10, 20, 30), (52, 4, 0)])
def test_a_worlds_own_origin_stays_with_a_notice(write, origin):
    text = "format: 1\norigin: {{latitude_deg: {}, longitude_deg: {}, altitude: {}}}"
    write("base.yaml", text.format(*origin))
    file = write("world.yaml", "format: 1\nextends: base.yaml")
    for world in (file, load_world(file)):
        flight = preflight(resolve_settings(), write("m.txt", wpl(LEG)), world=world)
        assert origin_of(flight) == origin and moves_home(flight)


def test_a_fleet_shares_the_first_home(write):
    first, other = write("a.txt", wpl(LEG)), write("b.csv", "lat,lon,alt\n46,7,5\n46.001,7,5")
    vehicles = [{"mission": str(mission)} for mission in ("demo", first, other)]
    flights = plan_fleet(Request(layers=argument_layers({"vehicles": vehicles}, "{}"))).values()
    assert [origin_of(flight) for flight in flights] == [HOME] * 3
    assert [moves_home(flight) for flight in flights] == [False, False, True]
