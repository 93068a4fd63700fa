full_stack.launch.py: [mission, vehicle, world, speed, seed, duration, autopilot, lockstep,
  estimator, pilot, deck, vehicles, summary, record, params_file, namespace, rviz, control_period,
  controller,
  feedback, shutdown, firmware, firmware_parameters]
simulator.launch.py: [vehicle, world, speed, seed, duration, lockstep, estimator, deck, vehicles,
  summary, record, params_file, namespace, rviz, control_period, shutdown]
Stack: [mission, vehicle, world, speed, seed, duration, autopilot, lockstep, estimator, pilot, deck,
  vehicles, summary, record, params_file, namespace, rviz, control_period, feedback, shutdown,
  controller,
  firmware, firmware_parameters,
  simulator_only, condition, on_exit, parameters, remappings]
