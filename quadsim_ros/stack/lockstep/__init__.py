"""When the simulator may go on, waits, stalls and ends, without ROS."""
