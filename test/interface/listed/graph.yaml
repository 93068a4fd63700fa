ardupilot publishes:
- /diagnostics diagnostic_msgs/msg/DiagnosticArray reliable
- command/motor_throttle sensor_msgs/msg/JointState reliable
- events diagnostic_msgs/msg/DiagnosticArray reliable latched
- sim/ack std_msgs/msg/Header reliable
ardupilot reads:
- imu/data sensor_msgs/msg/Imu best_effort
- odom nav_msgs/msg/Odometry best_effort
- sim/epoch std_msgs/msg/Header reliable latched
- sim/sensors std_msgs/msg/Header best_effort
- sim/settings std_msgs/msg/String reliable latched
betaflight publishes:
- /diagnostics diagnostic_msgs/msg/DiagnosticArray reliable
- command/motor_throttle sensor_msgs/msg/JointState reliable
- events diagnostic_msgs/msg/DiagnosticArray reliable latched
- sim/ack std_msgs/msg/Header reliable
betaflight reads:
- imu/data sensor_msgs/msg/Imu best_effort
- joy sensor_msgs/msg/Joy best_effort
- odom nav_msgs/msg/Odometry best_effort
- pressure sensor_msgs/msg/FluidPressure best_effort
- sim/epoch std_msgs/msg/Header reliable latched
- sim/settings std_msgs/msg/String reliable latched
controller publishes:
- command/motor_throttle sensor_msgs/msg/JointState reliable
- command/motors sensor_msgs/msg/JointState reliable
- controller/status diagnostic_msgs/msg/DiagnosticArray reliable
- events diagnostic_msgs/msg/DiagnosticArray reliable latched
- sim/ack std_msgs/msg/Header reliable
- sim/node_settings std_msgs/msg/String reliable latched
controller reads:
- command/attitude sensor_msgs/msg/Imu best_effort
- command/pose geometry_msgs/msg/PoseStamped best_effort
- command/pose geometry_msgs/msg/PoseStamped reliable
- command/throttle sensor_msgs/msg/JointState best_effort
- command/trajectory trajectory_msgs/msg/MultiDOFJointTrajectory best_effort
- command/trajectory trajectory_msgs/msg/MultiDOFJointTrajectory reliable
- command/velocity geometry_msgs/msg/TwistStamped best_effort
- mission/setpoint trajectory_msgs/msg/MultiDOFJointTrajectory best_effort
- mission/status diagnostic_msgs/msg/DiagnosticArray best_effort
- odometry/filtered nav_msgs/msg/Odometry best_effort
- pilot/command sensor_msgs/msg/Joy best_effort
- rotors/state sensor_msgs/msg/JointState best_effort
- sim/epoch std_msgs/msg/Header reliable latched
- sim/settings std_msgs/msg/String reliable latched
- cmd_vel geometry_msgs/msg/Twist best_effort
- cmd_vel geometry_msgs/msg/Twist reliable
controller serves:
- controller/arm std_srvs/srv/SetBool
deck publishes:
- mission/goal geometry_msgs/msg/PoseStamped reliable
estimator publishes:
- events diagnostic_msgs/msg/DiagnosticArray reliable latched
- odometry/filtered nav_msgs/msg/Odometry reliable
- sim/ack std_msgs/msg/Header reliable
estimator reads:
- gnss/fix sensor_msgs/msg/NavSatFix best_effort
- gnss/velocity geometry_msgs/msg/TwistStamped best_effort
- imu/data sensor_msgs/msg/Imu best_effort
- imu/mag sensor_msgs/msg/MagneticField best_effort
- pressure sensor_msgs/msg/FluidPressure best_effort
- sim/epoch std_msgs/msg/Header reliable latched
- sim/sensors std_msgs/msg/Header best_effort
- sim/settings std_msgs/msg/String reliable latched
mission publishes:
- events diagnostic_msgs/msg/DiagnosticArray reliable latched
- mission/course std_msgs/msg/Float64MultiArray reliable
- mission/path nav_msgs/msg/Path reliable latched
- mission/reference trajectory_msgs/msg/MultiDOFJointTrajectory reliable
- mission/setpoint trajectory_msgs/msg/MultiDOFJointTrajectory reliable
- mission/status diagnostic_msgs/msg/DiagnosticArray reliable
- sim/ack std_msgs/msg/Header reliable
- sim/node_settings std_msgs/msg/String reliable latched
mission reads:
- battery_state sensor_msgs/msg/BatteryState best_effort
- controller/status diagnostic_msgs/msg/DiagnosticArray best_effort
- mission/goal geometry_msgs/msg/PoseStamped best_effort
- mission/goal geometry_msgs/msg/PoseStamped reliable
- mission/goal_2d geometry_msgs/msg/PoseStamped best_effort
- mission/goal_2d geometry_msgs/msg/PoseStamped reliable
- odometry/filtered nav_msgs/msg/Odometry best_effort
- sim/epoch std_msgs/msg/Header reliable latched
- sim/settings std_msgs/msg/String reliable latched
mission serves:
- mission/disarm std_srvs/srv/Trigger
- mission/hold std_srvs/srv/Trigger
- mission/land std_srvs/srv/Trigger
- mission/resume std_srvs/srv/Trigger
- mission/takeoff std_srvs/srv/Trigger
pilot publishes:
- events diagnostic_msgs/msg/DiagnosticArray reliable latched
- pilot/command sensor_msgs/msg/Joy reliable
- sim/ack std_msgs/msg/Header reliable
pilot reads:
- controller/status diagnostic_msgs/msg/DiagnosticArray best_effort
- joy sensor_msgs/msg/Joy best_effort
- sim/epoch std_msgs/msg/Header reliable latched
- sim/settings std_msgs/msg/String reliable latched
px4 publishes:
- /diagnostics diagnostic_msgs/msg/DiagnosticArray reliable
- command/motor_throttle sensor_msgs/msg/JointState reliable
- events diagnostic_msgs/msg/DiagnosticArray reliable latched
- sim/ack std_msgs/msg/Header reliable
px4 reads:
- gnss/fix sensor_msgs/msg/NavSatFix best_effort
- gnss/velocity geometry_msgs/msg/TwistStamped best_effort
- imu/data sensor_msgs/msg/Imu best_effort
- imu/mag sensor_msgs/msg/MagneticField best_effort
- odom nav_msgs/msg/Odometry best_effort
- pressure sensor_msgs/msg/FluidPressure best_effort
- sim/epoch std_msgs/msg/Header reliable latched
- sim/sensors std_msgs/msg/Header best_effort
- sim/settings std_msgs/msg/String reliable latched
recorder publishes:
- sim/ack std_msgs/msg/Header reliable
recorder reads:
- /diagnostics diagnostic_msgs/msg/DiagnosticArray reliable
- battery_state sensor_msgs/msg/BatteryState reliable
- command/motor_throttle sensor_msgs/msg/JointState reliable
- command/motors sensor_msgs/msg/JointState reliable
- controller/status diagnostic_msgs/msg/DiagnosticArray reliable
- events diagnostic_msgs/msg/DiagnosticArray reliable latched
- gnss/fix sensor_msgs/msg/NavSatFix reliable
- gnss/velocity geometry_msgs/msg/TwistStamped reliable
- imu/data sensor_msgs/msg/Imu reliable
- imu/mag sensor_msgs/msg/MagneticField reliable
- markers visualization_msgs/msg/MarkerArray reliable latched
- mission/goal geometry_msgs/msg/PoseStamped reliable
- mission/path nav_msgs/msg/Path reliable latched
- mission/setpoint trajectory_msgs/msg/MultiDOFJointTrajectory reliable
- mission/status diagnostic_msgs/msg/DiagnosticArray reliable
- odom nav_msgs/msg/Odometry reliable
- odometry/filtered nav_msgs/msg/Odometry reliable
- pilot/command sensor_msgs/msg/Joy reliable
- pressure sensor_msgs/msg/FluidPressure reliable
- range sensor_msgs/msg/Range reliable
- robot_description std_msgs/msg/String reliable latched
- rotors/state sensor_msgs/msg/JointState reliable
- rotors/telemetry diagnostic_msgs/msg/DiagnosticArray reliable
- sim/assets std_msgs/msg/UInt8MultiArray reliable latched
- sim/epoch std_msgs/msg/Header reliable latched
- sim/sensors std_msgs/msg/Header reliable
- sim/settings std_msgs/msg/String reliable latched
- sim/summary std_msgs/msg/String reliable latched
- vehicle/description std_msgs/msg/String reliable latched
- wind geometry_msgs/msg/Vector3Stamped reliable
- wrench geometry_msgs/msg/WrenchStamped reliable
- markers/moving visualization_msgs/msg/MarkerArray reliable
simulator publishes:
- /clock rosgraph_msgs/msg/Clock reliable
- /diagnostics diagnostic_msgs/msg/DiagnosticArray reliable
- /tf tf2_msgs/msg/TFMessage reliable
- /tf_static tf2_msgs/msg/TFMessage reliable latched
- battery_state sensor_msgs/msg/BatteryState reliable
- camera/camera_info sensor_msgs/msg/CameraInfo reliable
- camera/depth sensor_msgs/msg/Image reliable
- camera/image_raw sensor_msgs/msg/Image reliable
- events diagnostic_msgs/msg/DiagnosticArray reliable latched
- gnss/fix sensor_msgs/msg/NavSatFix reliable
- gnss/velocity geometry_msgs/msg/TwistStamped reliable
- imu/data sensor_msgs/msg/Imu reliable
- imu/mag sensor_msgs/msg/MagneticField reliable
- markers visualization_msgs/msg/MarkerArray reliable latched
- odom nav_msgs/msg/Odometry reliable
- pressure sensor_msgs/msg/FluidPressure reliable
- range sensor_msgs/msg/Range reliable
- robot_description std_msgs/msg/String reliable latched
- rotors/state sensor_msgs/msg/JointState reliable
- rotors/telemetry diagnostic_msgs/msg/DiagnosticArray reliable
- sim/assets std_msgs/msg/UInt8MultiArray reliable latched
- sim/epoch std_msgs/msg/Header reliable latched
- sim/outcome std_msgs/msg/String reliable latched
- sim/sensors std_msgs/msg/Header reliable
- sim/settings std_msgs/msg/String reliable latched
- sim/summary std_msgs/msg/String reliable latched
- vehicle/description std_msgs/msg/String reliable latched
- wind geometry_msgs/msg/Vector3Stamped reliable
- wrench geometry_msgs/msg/WrenchStamped reliable
- markers/moving visualization_msgs/msg/MarkerArray reliable
- sim/reply std_msgs/msg/String reliable
simulator reads:
- command/motor_speed actuator_msgs/msg/Actuators best_effort
- command/motor_throttle sensor_msgs/msg/JointState best_effort
- command/motors sensor_msgs/msg/JointState best_effort
- events diagnostic_msgs/msg/DiagnosticArray best_effort
- mission/setpoint trajectory_msgs/msg/MultiDOFJointTrajectory best_effort
- mission/status diagnostic_msgs/msg/DiagnosticArray best_effort
- sim/ack std_msgs/msg/Header best_effort
- sim/settings std_msgs/msg/String reliable latched
- sim/node_settings std_msgs/msg/String reliable latched
- sim/request std_msgs/msg/String reliable
- sim/set_state nav_msgs/msg/Odometry best_effort
- sim/set_state nav_msgs/msg/Odometry reliable
- sim/wrench geometry_msgs/msg/WrenchStamped best_effort
- sim/wrench geometry_msgs/msg/WrenchStamped reliable
simulator serves:
- delete_entity simulation_interfaces/srv/DeleteEntity
- get_entities simulation_interfaces/srv/GetEntities
- get_entities_states simulation_interfaces/srv/GetEntitiesStates
- get_entity_info simulation_interfaces/srv/GetEntityInfo
- get_entity_state simulation_interfaces/srv/GetEntityState
- get_simulation_state simulation_interfaces/srv/GetSimulationState
- get_simulator_features simulation_interfaces/srv/GetSimulatorFeatures
- get_spawnables simulation_interfaces/srv/GetSpawnables
- reset_simulation simulation_interfaces/srv/ResetSimulation
- set_entity_state simulation_interfaces/srv/SetEntityState
- set_simulation_state simulation_interfaces/srv/SetSimulationState
- spawn_entities simulation_interfaces/srv/SpawnEntities
- spawn_entity simulation_interfaces/srv/SpawnEntity
- step_simulation simulation_interfaces/srv/StepSimulation
- sim/pause std_srvs/srv/SetBool
- sim/reset std_srvs/srv/Trigger
- sim/step std_srvs/srv/Trigger
