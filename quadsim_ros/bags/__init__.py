"""Writing and reading rosbag2, with no ROS."""
