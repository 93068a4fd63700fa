outcomes: [completed, crashed, failsafe, stalled, interrupted, off_track, not_flown, firmware_lost]
kinds: [aiding_back, aiding_lost, armed, battery_cutoff, brownout, collision, command, command_timeout,
  crash, disarmed, esc_cutout, esc_restart, failsafe, firmware_connected, firmware_lost, joystick_lost,
  landing_not_seen, liftoff, mission_error, position_lost, rotor_back, rotor_damaged, rotor_failed,
  rotor_lost, rotor_restored, saturation, sensor_fault, sensor_restored, supervisor, touchdown,
  not_repeatable, off_track, firmware_mode, firmware_text, ground_station, oscillation, deleted,
  moved, payload, push, refused, spawned, odometry_jump]
