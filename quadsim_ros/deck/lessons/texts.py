"""What each scenario teaches, for a student."""

# ruff: noqa: RUF001  (the formulas are set with real minus signs and Greek letters)

from typing import NamedTuple


class Text(NamedTuple):
    """One lesson in words: the physics, its formula, and something to try."""

    idea: str
    formula: str
    experiment: str


TEXTS = {
    "rotor signs": Text(
        "A rotor only pushes up. Off centre, that push also rolls and pitches the body, and the "
        "drag of its blades yaws the body against its spin. Run all four alike and the torques "
        "cancel. At 81 % of the weight, the ground holds the vehicle still.",
        "T = kf ω²,  torque = r × T ∓ km T",
        "Choose each rotor under Flight, and predict the three signs before you look.",
    ),
    "motor step": Text(
        "All four motors are told to turn 10 % faster. A motor cannot jump: it closes 63 % of the "
        "gap in one lag τ, and 95 % in three. Thrust goes with the square of the speed, so it "
        "rises by 21 %, and the vehicle climbs, about one lag late.",
        "ω(t) = ω₀ + Δω (1 − exp(−t / τ))",
        "Triple the lag. How much climb is lost by 0.25 s?",
    ),
    "roll pulse": Text(
        "The left rotors speed up and the right ones slow down, then the reverse. The first pulse "
        "starts a roll and the second stops it, but nothing brings the vehicle level again. Its "
        "thrust now leans, so it slides sideways and sinks. That is why it needs a controller.",
        "roll = torque × pulse² / Jx",
        "Double Jx, and the roll halves. Why does the lag hardly change it?",
    ),
    "middle axis": Text(
        "A weightless body spins about y, with a slight wobble. If y has the largest or the "
        "smallest inertia, the wobble stays slight. If it has the middle one, the wobble grows "
        "until the body flips over, again and again. No torque acts: energy and angular momentum "
        "never change.",
        "J dΩ/dt = −Ω × JΩ",
        "Raise Jy to 7, past Jz, and the flips stop.",
    ),
    "mirror": Text(
        "Two vehicles fly one uneven manoeuvre, the second with left and right exchanged. Physics "
        "has no favourite side, so their paths must be mirror images, down to round-off. A wrong "
        "sign on one side of the model would spoil that. They are drawn 45 cm apart.",
        "y → −y,  roll → −roll,  yaw → −yaw",
        "Move any slider: the flight changes, and the symmetry does not.",
    ),
    "convergence": Text(
        "A computer flies in steps, and each step errs a little. Here one manoeuvre is flown at "
        "four step sizes, each half the last. The integrator is of fourth order, so each halving "
        "should cut the error 16 times: the curves lie 1.2 apart.",
        "error ∝ step⁴,  log₁₀ 16 = 1.2",
        "Double the step, and all three curves rise by 1.2.",
    ),
    "ground contact": Text(
        "The throttle rises slowly past the weight, and falls again. The ground can push but not "
        "pull, so the vehicle stays put until thrust passes weight, and leaves in that very step. "
        "It goes on rising after the thrust has dropped, then lands and rests.",
        "lift-off when 4 kf ω² > m g",
        "Lengthen the lag: the peak of thrust is rounded off, and the hop shrinks.",
    ),
    "hover power": Text(
        "To hover, a rotor must throw air downwards, and that takes power. Momentum theory gives "
        "the least that a disc of area A needs. The blades (FM) and the motor (η) waste some more, "
        "and the electronics draw a little even with the drive off.",
        "P = T √(T / 2ρA) / (FM η) + idle",
        "Under Flight, switch off the drive, then the camera, and see what is left.",
    ),
    "rail": Text(
        "A pack has resistance, so its voltage sags under load. A throttle asks for a share of "
        "the top speed, and the top speed falls with the voltage. So at 90 % throttle the rotors "
        "settle well short of 90 % of what a rested pack would give.",
        "V = Voc − I R,  P = V I",
        "The first dip is the cost of spinning up. Lengthen the lag until it is gone.",
    ),
    "charge": Text(
        "Charge is current added up over time. If the pack's voltage is flat, a hover draws a "
        "steady current and the charge falls in a straight line. A real pack's voltage falls as "
        "it empties, so the same power takes ever more current.",
        "dq/dt = −P / (V × capacity)",
        "Compare the rail in the two flights.",
    ),
    "energy balance": Text(
        "The rotors speed up from 70 % of the hover speed, and every joule is traced. What leaves "
        "the cells either heats the pack or reaches its terminals. From there it pays for moving "
        "the air, for spinning up the rotors and for the motors' losses.",
        "cells = heat + shafts / η + idle",
        "Double the lag: the spike of power is lower, but wider.",
    ),
    "ESC heat": Text(
        "These speed controllers are deliberately poor. Current heats them faster than the air "
        "cools them, so at 120 °C they cut the drive and the vehicle falls. At 90 °C they start "
        "again, and the surge of spinning up trips them at once. The command never changes.",
        "C dT/dt = I² R + idle − k (T − air)",
        "Lengthen the lag, and the rotors coast for longer after the cut.",
    ),
    "terminal velocity": Text(
        "The vehicle is dropped from 660 m, with its rotors stopped. Drag grows "
        "with the square of the speed until it equals the weight. From then on the fall gets no "
        "faster: 28.3 m/s.",
        "v = v∞ tanh(g t / v∞),  v∞ = √(2 m g / ρ CdA)",
        "Set the step to 20 ms: a motion this smooth still agrees to eight digits.",
    ),
    "ground effect": Text(
        "Close to the ground a rotor's wake has nowhere to go, and the same speed gives more "
        "thrust: a fifteenth more at a height of one radius. Let go there at hover speed, the "
        "vehicle floats up and the gain fades. Climbing costs a little thrust too.",
        "gain = 1 / (1 − (R / 4z)²)",
        "Scrub to a height of two radii. How much of the gain is left?",
    ),
    "turbulence": Text(
        "Gusts are random, but not lawless: they have a set strength, and air close by moves "
        "alike. This vehicle feels no air. It stands as a gauge while 300 km of wind blow past, "
        "enough to measure the strength and the size of the eddies.",
        "correlation along the wind = exp(−distance / L)",
        "Under Flight, choose the whole record. How long does the variance take to settle?",
    ),
    "bounce": Text(
        "Dropped on its feet, the vehicle leaves the ground at half the speed at which it "
        "arrived: its restitution e is 0.5. Height goes with the square of speed, so each bounce "
        "is a quarter as high as the last, until it rests.",
        "next height = e² × height",
        "Lengthen the step: the instant of impact is known less well, and so is the height.",
    ),
    "slide": Text(
        "The vehicle is shoved along the ground at 2 m/s. Friction is a fixed share μ of the "
        "weight, whatever the speed, and points straight against the motion. So it slows evenly, "
        "in a straight line, and stops dead.",
        "distance = v² / (2 μ g)",
        "Lengthen the step, and watch the distance part from the theory.",
    ),
}
