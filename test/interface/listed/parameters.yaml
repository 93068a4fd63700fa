simulator:
- vehicle = "rp1", live
- world = "empty"
- seed = 0
- sensor_seed = "auto"
- vehicles = "1"
- spacing = 2.0 m
- autopilot = "builtin"
- lockstep = "auto"
- real_time_factor = 1.0, live
- duration = 0.0 s
- tick = 0.004 s
- physics_step = 0.001 s
- command_delay = 0.0 s
- wait_for_autopilot = true
- stall_timeout = 30.0 s
- start_paused = false
- end_on_crash = "auto"
- end_with_mission = "auto"
- publish_tf = true
- telemetry_rate = 25.0 Hz
- summary = ""
- camera.view = "forward", live
- initial.position = [0.0, 0.0, 0.0] m
- initial.yaw = 0.0 rad
- initial.roll = 0.0 rad
- initial.pitch = 0.0 rad
- initial.velocity = [0.0, 0.0, 0.0] m/s
- initial.body_rates = [0.0, 0.0, 0.0] rad/s
- initial.rotor_speed = 0.0 rad/s
- initial.charge = 1.0
- conditions.air_density = "auto" kg/m^3, live
- conditions.temperature_c = "auto" C, live
- conditions.wind = "auto" m/s, live
- conditions.gust = "auto" m/s, live
- conditions.turbulence = "auto" m/s, live
- conditions.drag_area = "auto" m^2, live
- conditions.failed_rotor = "auto", live
controller:
- max_tilt_deg = 30.0 deg
- integral_limit = 5.0 m/s^2
- horizontal_integral_limit = 3.0 m/s^2
- approach_speed = 2.0 m/s
- approach_acceleration = 3.0 m/s^2
- max_speed = 15.0 m/s
- command_timeout = 0.5 s
- gains.position = "auto" 1/s^2
- gains.velocity = "auto" 1/s
- gains.integral = "auto" 1/s^3
- gains.attitude = "auto" 1/s
- gains.rate = "auto" 1/s
- gains.yaw = "auto" 1/s
- gains.yaw_rate = "auto" 1/s
mission:
- mission = "auto"
- speed = "auto" m/s
- offset = [0.0, 0.0] m
- rate = 50.0 Hz
- step_timeout = 5.0 s
- low_charge = 0.12
- max_uncertainty = 25.0 m
- fence.max_altitude = 0.0 m
- fence.max_range = 0.0 m
- operator.takeoff_altitude = 1.2 m
- operator.min_altitude = 0.0 m
- operator.max_altitude = 15.0 m
- operator.max_range = 20.0 m
- operator.speed = 2.0 m/s
- operator.acceleration = 2.0 m/s^2
estimator:
- enabled = false
- gate = 5.0
- gnss_timeout = 7.0 s
recorder:
- directory = ""
- camera = false
pilot:
- enabled = false
- joystick = "gamepad"
- start_driver = true
betaflight:
- version = "2026.6.1"
- instance = 0
- host = "127.0.0.1"
- firmware_host = "127.0.0.1"
- joystick = "gamepad"
- start_driver = true
deck:
- enabled = false
- host = "127.0.0.1"
- port = 8080
- open_browser = false
px4:
- instance = 0
- host = "127.0.0.1"
- port = "auto"
ardupilot:
- instance = 0
- host = "127.0.0.1"
- port = "auto"
