format: 1
extends: empty
name: kept
gravity: 9.8
origin: {latitude_deg: 47.4, longitude_deg: 8.5, altitude: 490}
magnetic_field_ut: [1.2, 21.5, -43]
conditions:
  air_density: 1.17
  temperature_c: 15
  wind: [1, -0.5, 0]
  gust: 0.4
  turbulence: 0.2
  drag_area: 0.02
  failed_rotor: -1
obstacles:
  - {shape: box, position: [9, 3, 0.5], size: [1, 2, 1], rpy_deg: [0, 0, 30]}
  - {shape: cylinder, position: [-9, 0, 1], radius: 0.2, height: 2}
  - {shape: sphere, position: [0, 9, 1], radius: 0.5}
schedule:
  - {time: 2, wind: [0, 2, 0], air_density: 1.1}
  - {time: 3, damage: {rotor: 1, thrust_share: 0.95}}
  - {time: 4, fault: {sensor: gyro, mode: drift, rate: [0, 0, 0.00001]}}
  - {time: 5, fault: {sensor: gnss, mode: dropout}}
  - {time: 6, fault: {sensor: gnss, mode: none}}
  - {time: 7, fault: {sensor: range, mode: freeze}}
