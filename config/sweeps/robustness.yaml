# How well is the demo flown in wind, by a controller that is wrong about its vehicle?
format: 1
set:
  mission: demo
  vehicle: rp1
grid:
  simulator.conditions.turbulence: [0, 0.5]               # m/s RMS
  simulator.command_delay: {min: 0, max: 0.03, count: 7}  # s
random:
  simulator.overrides.mass: {normal: {mean: 1.0, sd: 0.08, min: 0.7, max: 1.3}}  # kg
  simulator.conditions.wind: [{uniform: [-6, 6]}, {uniform: [-6, 6]}, 0]         # m/s
  simulator.initial.charge: {uniform: [0.4, 1]}
samples: 100  # at each of the 14 points of the grid
seed: 1
criteria:
  outcome: completed
  tracking_max: {max: 0.4}     # m
  touchdown_speed: {max: 0.6}  # m/s
