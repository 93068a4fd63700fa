import os

import pytest

pytest.importorskip("rclpy")

from visualization_msgs.msg import MarkerArray


def test_where_latched_markers_are_lost_a_late_subscriber_is_sent_them(sandbox, probe, simulator):
    """A subscriber that is not latched gets no past message either, on any distribution."""
    manifest = sandbox.folder / "share/rmw_fastrtps_cpp/package.xml"
    manifest.parent.mkdir(parents=True)
    manifest.write_text("<package><version>9.4.8</version></package>")
    prefixes = filter(None, [str(sandbox.folder), os.environ.get("AMENT_PREFIX_PATH")])
    sandbox.environment["AMENT_PREFIX_PATH"] = os.pathsep.join(prefixes)
    simulator(lockstep=False, real_time_factor=0.1)
    assert probe.latched_json("sim/settings")
    markers = probe.collect(MarkerArray, "markers")
    assert "vehicle" in {marker.ns for marker in probe.until(lambda: markers)[0].markers}
