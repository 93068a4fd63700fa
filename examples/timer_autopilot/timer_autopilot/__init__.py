"""An autopilot for quadsim_ros that runs on a timer."""
