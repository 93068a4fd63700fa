"""A sensor whose `measure` takes one sample only is still read for a whole batch."""

from dataclasses import dataclass

import numpy as np
from harness import ROOT

from quadsim_ros.sensors.gnss import Gnss
from quadsim_ros.sensors.measurements import _measure_all


@dataclass(frozen=True, kw_only=True)
class OneAtATime(Gnss):
    measures_arrays = False


def test_its_rows_are_stacked():
    samples = np.zeros(2, Gnss.layouts[1])
    samples["fresh"], samples["time"], samples["geodetic"] = [False, True], 10**8, (52, 4, 7)
    fix = _measure_all(OneAtATime, samples, ~samples["fresh"])["gnss"]
    assert (fix.time[1], fix.altitude[1], fix.velocity.shape) == (0.1, 7, (2, 3))
    assert np.isnan([fix.time[0], fix.latitude_deg[0], *fix.velocity[0]]).all()


def test_the_example_sensor_appears_in_a_batch_with_no_further_code(sandbox):
    code = f"""
import importlib.util, json, pathlib, sys
# The registry, with the one line that a user adds to it.
sys.path.append({str(ROOT / "examples")!r})
found = importlib.util.find_spec("quadsim_ros.sensors.registry")
source = pathlib.Path(found.origin).read_text()
source = source.replace("\\n_IMPORTED =", "\\nfrom pitot_tube import PitotTube\\n_IMPORTED =")
sys.modules[found.name] = registry = importlib.util.module_from_spec(found)
exec(source, vars(registry))

from quadsim_ros import Batch, Simulator, load_vehicle
noisy = load_vehicle("rp1", {{"sensors.pitot.noise": 3}})
batch = Batch([load_vehicle("rp1", {{"sensors.pitot.present": False}}), noisy], sensors=True)
single = Simulator(noisy, seed=1)
print(json.dumps([*batch.sensors.dynamic_pressure, single.sensors.dynamic_pressure]))
"""
    sandbox.uninstall("numba")
    absent, row, single = sandbox.python("-c", code).summary()
    assert np.isnan(absent) and row == single != 0
