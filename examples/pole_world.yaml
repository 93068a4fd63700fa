# A pole that stands on the way of the mission `demo`.
format: 1
obstacles:
  - {shape: cylinder, name: pole, position: [1, 0, 1.5], radius: 0.1, height: 3}
