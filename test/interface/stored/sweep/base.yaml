controller:
  ros__parameters: {max_tilt_deg: 25}
