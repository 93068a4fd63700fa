format: 1
name: kept
params: base.yaml
set:
  mission: hover
  duration: 3
grid:
  vehicle: [rp1, x500]
  mission.rate: {min: 25, max: 50, count: 2}
random:
  simulator.conditions.wind: [{uniform: [-2, 2]}, {normal: {mean: 0, sd: 1, min: -2, max: 2}}, 0]
  simulator.conditions.gust: {log_uniform: [0.1, 1]}
  simulator.sensor_seed: {integer: [1, 100]}
  simulator.initial.charge: {choice: [0.6, 0.8, 1]}
samples: 2
seed: 5
criteria:
  outcome: [completed, failsafe]
  without_events: [crash]
  final_z: {min: 1, max: 1.5}
