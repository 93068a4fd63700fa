format: 1
name: kept
driver: game_controller_node
roll: {axis: 3, sign: -1}
pitch: {axis: 4}
yaw: {axis: 0}
throttle: {axis: 1, sign: -1}
dead_zone: 0.05
hover_at_centre: true
rate: [2, 2.5, 1.5]
expo: [6, 6.5, 1]
max_bank_deg: 25
start_in_acro: true
arm: {button: 0}
mode: {axis: 5, sign: -1}
control: {button: 2}
reset: {button: 3}
