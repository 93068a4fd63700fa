# For the world `indoor`: out of the hall, once round the 62 m of corridor, and onto the pad.
format: 1
speed: 1.5         # m/s
acceleration: 1.5  # m/s^2
heading: along
steps:
  - takeoff: {altitude: 1.3}
  - route:
      - [0, -5.7, 1.3]
      - [12.7, -5.7, 1.3]
      - [12.7, 5.7, 1.3]
      - [-6.7, 5.7, 1.3]
      - [-6.7, -5.7, 1.3]
      - [0, -5.7, 1.3]
      - [0, -2, 1.3]
      - [2, 0, 1.3]
  - land
