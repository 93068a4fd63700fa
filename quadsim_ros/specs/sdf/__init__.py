"""Reads Gazebo's SDF files, and URDF. `reading.read_scene` gives the tree of `scene.py`."""
