format: 1
name: kept
vehicles:
  - {name: leader, vehicle: vehicle.yaml, mission: mission.yaml, start: [0, 0, 0], yaw: 0.5}
  - {vehicle: crazyflie, mission: none, start: [0, -8, 0], autopilot: builtin}
  - parameters: {simulator.initial.charge: 0.5}
    start: [-8, -8, 0]
