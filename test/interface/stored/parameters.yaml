simulator:
  ros__parameters:
    vehicle: vehicle.yaml
    world: world.yaml
    seed: 7
    sensor_seed: 8
    spacing: 3
    autopilot: builtin
    lockstep: true
    real_time_factor: 2
    duration: 120
    tick: 0.005
    physics_step: 0.0025
    command_delay: 0.005
    wait_for_autopilot: false
    stall_timeout: 10
    start_paused: true
    end_on_crash: true
    end_with_mission: true
    publish_tf: false
    telemetry_rate: 10
    camera: {view: down}
    initial:
      position: [0.5, -0.5, 0]
      yaw: 0.3
      roll: 0
      pitch: 0
      velocity: [0, 0, 0]
      body_rates: [0, 0, 0]
      rotor_speed: 100
      charge: 0.9
    conditions: {gust: 0.3}
    overrides: {mass: 1.15, rotor0: {kf: 0.00000098}}
controller:
  ros__parameters:
    max_tilt_deg: 35
    integral_limit: 4
    horizontal_integral_limit: 2
    approach_speed: 1.5
    approach_acceleration: 2.5
    max_speed: 10
    command_timeout: 0.4
    gains: {position: 2.5, velocity: 2.8, integral: 1, attitude: 7, rate: 20, yaw: 3, yaw_rate: 9}
mission:
  ros__parameters:
    mission: mission.yaml
    speed: 1.6
    offset: [0.5, -0.5]
    rate: 40
    step_timeout: 3
    low_charge: 0.2
    max_uncertainty: 10
    fence: {max_altitude: 30, max_range: 50}
    operator:
      takeoff_altitude: 2
      min_altitude: 0.5
      max_altitude: 10
      max_range: 15
      speed: 1
      acceleration: 1.5
estimator:
  ros__parameters: {enabled: true, gate: 6, gnss_timeout: 5}
recorder:
  ros__parameters: {camera: true}
pilot:
  ros__parameters: {enabled: false, joystick: joystick.yaml, start_driver: false}
betaflight:
  ros__parameters: {version: 4.5.5, instance: 2, host: localhost, firmware_host: localhost}
deck:
  ros__parameters: {enabled: false, host: localhost, port: 9000, open_browser: true}
px4:
  ros__parameters: {instance: 1, host: localhost, port: 4600}
ardupilot:
  ros__parameters: {instance: 3}
