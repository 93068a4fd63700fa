executables: [quadsim, simulator, controller, mission, estimator, pilot, recorder, deck, px4,
  ardupilot, betaflight]
extras: [ros, ros-jazzy, bags, deck, px4, cluster, all, dev, gym, notebook, meshes]
vehicle presets: [coax_octo, crazyflie, hexa, racer, rp1, rp1_ideal, x500]
world presets: [course, empty, indoor, windy]
mission presets: [course, demo, figure8, hover, indoor, square]
joystick presets: [gamepad, transmitter]
sweep presets: [robustness]
