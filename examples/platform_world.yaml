# A deck of 2 x 2 m that passes by at 1 m/s, for platform_mission.yaml.
format: 1
name: platform
obstacles:
  - {name: platform, shape: box, size: [2, 2, 0.4], position: [-4, 4, 0.3], velocity: [1, 0, 0]}
