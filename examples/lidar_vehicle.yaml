# rp1 with a planar lidar on its back, for avoid_obstacles.py.
format: 1
extends: rp1
sensors:
  lidar: {model: planar, position: [0, 0, 0.05]}
