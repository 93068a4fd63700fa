Event: [time, kind, detail, level]
Batch:
- Batch(vehicle='rp1', count=None, *, world='empty', position=(0.0, 0.0, 0.0), velocity=(0.0, 0.0, 0.0), orientation=(0.0, 0.0, 0.0, 1.0), body_rates=(0.0, 0.0, 0.0), rotor_speed=0.0, charge=1.0, seed=0, physics_step=0.001, tick=0.004, model=None, controller=None, threads=None)
- vehicles
- world
- __len__()
- reset(which=None, *, position=None, velocity=None, orientation=None, body_rates=None, rotor_speed=None, charge=None, seed=None)
- step(rotor_speeds, duration=None)
- step_throttle(throttle, duration=None)
- step_pose(position, duration=None, *, yaw=0.0)
- step_trajectory(position, duration=None, *, velocity=(0.0, 0.0, 0.0), acceleration=(0.0, 0.0, 0.0), yaw=0.0, yaw_rate=0.0)
- step_velocity(velocity, duration=None, *, yaw_rate=0.0)
- step_attitude(orientation, thrust, duration=None, *, body_rates=(0.0, 0.0, 0.0))
- step_rates(body_rates, thrust, duration=None)
- apply(which=None, *, force=None, torque=None)
- set_conditions(which=None, **conditions)
- take_events()
- time
- state
- power
- wind
- crashed
BatchPower: [voltage, current, charge, energy_wh, esc_currents, esc_temperatures_c]
Fix: [time, latitude_deg, longitude_deg, altitude, velocity]
Measurements: [gyro, accelerometer, magnetic_field, pressure, gnss, range]
Result: [outcome, sim_time, wall_time, real_time_factor, final_position, distance_flown, tracking_rms,
  tracking_max, max_tilt_deg, touchdown_speed, energy_wh, battery_charge, events, trace_sha256,
  unscored_time, trace, name, vehicles, summary()]
Trace: [time, position, velocity, orientation, body_rates, rotor_speeds, setpoint]
PowerState: [voltage, current, charge, energy_wh, esc_currents, esc_temperatures_c]
Simulator:
- Simulator(vehicle='rp1', *, world='empty', position=(0.0, 0.0, 0.0), velocity=(0.0, 0.0, 0.0), orientation=(0.0, 0.0, 0.0, 1.0), body_rates=(0.0, 0.0, 0.0), rotor_speed=0.0, charge=1.0, seed=0, physics_step=0.001)
- vehicle
- world
- events
- reset()
- step(rotor_speeds, duration=0.004)
- step_throttle(throttle, duration=0.004)
- apply(*, force=None, torque=None)
- set_conditions(**conditions)
- time
- state
- power
- sensors
- wind
- wrench()
State: [position, velocity, orientation, body_rates, rotor_speeds]
Wrench: [force, torque]
InputError: []
HookError: [result]
Now: [time, period, name, truth, armed, state, setpoint, reference(times), sensors, power, neighbours]
Setpoint: [position, velocity, acceleration, jerk, yaw, yaw_rate]
BatteryReading: [voltage, current, charge]
Throttle: [values]
Rates: [body_rates, thrust]
Attitude: [orientation, thrust]
Velocity: [velocity, yaw_rate]
Pose: [position, yaw]
Vehicle: [name, mass, inertia, inertia_products, rotors, power, aerodynamics, contact, sensors,
  effectiveness, inertia_tensor, thrust_limits, top_speeds, hover_speed(gravity),
  camera, describe()]
World: [name, gravity, origin, magnetic_field_ut, conditions, obstacles, schedule]
quadsim_ros: [Event, Batch, BatchPower, Fix, Measurements, Result, Trace, PowerState, Simulator,
  Now, Setpoint, BatteryReading, Throttle, Rates, Attitude, Velocity, Pose, HookError,
  State, Wrench, InputError, Vehicle, World]
functions:
- fly(mission=None, *, vehicle=None, world=None, seed=None, duration=None, estimator=None, vehicles=None, params_file=None, parameters=None)
- fly(*, controller=None)
- fly(*, forces=())
- fly(*, observers=())
- fly(*, autopilot=None)
- fly(*, firmware=None)
- load_vehicle(source, overrides=None)
- load_world(source)
robot:
- flight
- fly(*, armed=None, x=None, y=None, altitude=None, yaw=None, land=None, rotors=None)
- time
robot.flight: [position, velocity, attitude, body_rates, rotors, battery]
robot.flight.position: [x, y, z]
robot.flight.attitude: [roll, pitch, yaw]
testing:
- attached(namespace='')
- running(*, nodes=(), **launch_arguments)
testing.running: [fixture(scope='module')]
testing.RunningStack:
- domain_id
- output
- time
- is_over
- state
- entities
- events
- summary
- state_of(name)
- reset(*, parameters=None, **start)
- step(ticks=1)
- wait_until(condition, timeout=120.0, period=0.1)
- set_state(name=None, *, position=None, velocity=None, orientation=None, body_rates=None)
- apply(name=None, *, force=(0.0, 0.0, 0.0), torque=(0.0, 0.0, 0.0), in_body=False)
- spawn(name, what, *, position=(0.0, 0.0, 0.0), orientation=(0.0, 0.0, 0.0, 1.0))
- delete(name)
- set_parameters(parameters)
- call(service)
- start(*command)
- close()
