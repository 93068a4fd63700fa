"""What makes a stack of nodes, without ROS: topics, frames, wiring and processes."""
