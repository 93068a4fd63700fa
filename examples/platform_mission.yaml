# quadsim fly examples/platform_mission.yaml --world examples/platform_world.yaml
format: 1
name: platform
speed: 2
steps:
  - takeoff: 2
  - land: {onto: platform}
  - hold: 5       # it rides along, disarmed
  - takeoff: 2
  - return
  - land
