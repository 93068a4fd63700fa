format: 1
name: kept
mass: 1.1
inertia: [0.004, 0.0045, 0.007]
inertia_products: [0.0001, 0.0002, -0.0001]
rotor: {km: 0.017, time_constant: 0.022, time_constant_down: 0.03, max_speed: 3500, inertia: 0.00001}
rotors:
  - {position: [0.09, -0.09, 0.01], spin: ccw, kf: 0.000001, diameter: 0.13}
  - {position: [-0.09, 0.09, 0.01], spin: ccw, kf: 0.000001, axis: [0.02, 0, 1]}
  - {position: [0.09, 0.09, 0.01], spin: cw, ct: 0.115, diameter: 0.13}
  - {position: [-0.09, -0.09, 0.01], spin: cw, kf: 0.00000125, interference: 0.8}
rotor1: {time_constant: 0.025}
power:
  motor: {rated_voltage: 16, figure_of_merit: 0.65, efficiency: 0.85, idle_power: 1.2}
  esc:
    current_limit: 35
    resistance: 0.015
    heat_capacity: 12
    cooling: 0.25
    cutout_temperature_c: 110
    restart_temperature_c: 85
  battery:
    cells: 4
    capacity_ah: 2.5
    resistance: 0.025
    current_limit: 100
    cutoff_cell_voltage: 3.1
    cutoff_delay: 2
    curve: [[0, 3.3], [0.5, 3.8], [1, 4.15]]
aerodynamics:
  drag_area: [0.015, 0.016, 0.03]
  angular_damping: 0.0002
  kd: 0.00003
  kz: 0.00002
  kh: 0.001
  ki: 0.00001
  kw: 0.002
  kf_growth: 0.05
  kf_speed: 1600
  ground_effect: false
contact:
  feet: [[0.07, 0.07, -0.05], [0.07, -0.07, -0.05], [-0.07, 0.07, -0.05], [-0.07, -0.07, -0.05]]
  hull_radius: 0.035
  friction: 0.7
  restitution: 0.1
  crash_speed: 4
sensors:
  ideal: false
  imu:
    position: [0.01, 0, 0.005]
    rpy_deg: [180, 0, 90]
    gyro_noise_dps_rthz: 0.007
    gyro_bias_dps: 0.1
    gyro_walk_dps_rts: 0.002
    gyro_vibration_dps: 0.5
    gyro_range_dps: 1000
    accel_noise_ug_rthz: 120
    accel_bias_mg: 4
    accel_walk_mg_rts: 0.02
    accel_vibration_g: 0.1
    accel_range_g: 8
  magnetometer: {rate: 25, noise_ut: 0.2, bias_ut: 0.1}
  barometer: {rate: 50, noise: 1, wander: 3, correlation_time: 200}
  gnss:
    rate: 5
    latency: 0.2
    horizontal_error: 0.5
    vertical_error: 1
    correlation_time: 30
    noise: 0.04
    velocity_noise: 0.03
  range: {ideal: true, rate: 10, position: [0, 0, -0.02], noise: 0.02, min_range: 0.05, max_range: 12}
camera: {width: 160, height: 120, fov_deg: 70, rate: 10, position: [0.05, 0, 0], power: 1, powered: false}
