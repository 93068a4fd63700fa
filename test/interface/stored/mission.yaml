format: 1
name: kept
speed: 1.5
acceleration: 2
steps:
  - takeoff: {altitude: 2, speed: 1}
  - goto: {position: [2, 0, 2], yaw_deg: 90, speed: 2}
  - hold: {duration: 0.5}
  - yaw: {to_deg: 0, direction: cw, rate_deg: 90}
  - repeat:
      times: 2
      steps:
        - yaw: {by_deg: 45}
  - orbit: {centre: [0, 0, 2], radius: 2, turns: 0.5, speed: 1.2, direction: cw, face_centre: true}
  - path: {waypoints: [[-2, 2, 3], [0, 3, 2]], speed: 2, acceleration: 1.5}
  - route: {waypoints: [[2, 3, 2], [2, 1, 2]], speed: 1.8, acceleration: 1}
  - return: {altitude: 4, speed: 2}
  - land: {speed: 0.4, approach_speed: 1.5}
