"""The sensors, a file each, which `registry` lists. They know neither the plant nor ROS."""
