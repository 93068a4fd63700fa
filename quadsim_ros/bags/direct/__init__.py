"""The bag of a flight without ROS, as the recorder node would have written it."""
