"""Flies the demo mission in lockstep, as `colcon test` does."""

import json
import os
import subprocess


def test_it_tracks_the_mission_and_lands(tmp_path):
    summary = tmp_path / "summary.json"
    arguments = ["control_period:=0.01", "speed:=max", f"summary:={summary}"]
    # A domain of its own keeps the test clear of other nodes on this computer.
    environment = {"ROS_DOMAIN_ID": "97", **os.environ}
    command = ["ros2", "launch", "timer_autopilot", "fly.launch.py", *arguments]
    subprocess.run(command, env=environment, check=True, timeout=600)

    flight = json.loads(summary.read_text())
    assert flight["outcome"] == "completed"
    assert flight["tracking_rms"] < 0.1
    assert flight["touchdown_speed"] < 1.0
    assert "not_repeatable" not in [event["kind"] for event in flight["events"]]
