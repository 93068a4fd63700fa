"""The whole vehicle in its world: the record that holds it, and how that is first filled."""

import numpy as np

from quadsim_ros.errors import InputError
from quadsim_ros.events import JOURNAL, Event, take_events
from quadsim_ros.formats.limits import MAX_ROTORS
from quadsim_ros.kernel import NANOSECONDS, Record, Records, layout, nanoseconds
from quadsim_ros.physics.air import AIR, configure_air
from quadsim_ros.physics.battery import BATTERY, configure_battery
from quadsim_ros.physics.conditions import apply_change, change_records
from quadsim_ros.physics.contact.response import COLLIDER
from quadsim_ros.physics.contact.touchdown import CONTACT
from quadsim_ros.physics.drive import DRIVE, ESC, configure_drive
from quadsim_ros.physics.geometry.envelope import configure_envelope
from quadsim_ros.physics.geometry.shapes import shape_records
from quadsim_ros.physics.rigid_body import BODY, configure_body
from quadsim_ros.physics.rotors import MOTOR_COMMAND, ROTOR, configure_rotor
from quadsim_ros.physics.sensor_faults import FAULTS, check_faults, silence_absent
from quadsim_ros.physics.starting import Start as Start
from quadsim_ros.physics.starting import start_plant
from quadsim_ros.physics.stepping import Tables, advance, sense_surroundings
from quadsim_ros.physics.wind import WIND
from quadsim_ros.specs.vehicle import Vehicle
from quadsim_ros.specs.world import STILL_AIR, Conditions, World

PLANT = layout(
    time="i8",  # ns since the last reset
    step_ns="i8",
    step="f8",
    last_span="f8",  # s covered by the latest advance
    changes_done="i8",
    only_thrust="?",
    body=BODY,
    air=AIR,
    wind=WIND,
    drive=DRIVE,
    battery=BATTERY,
    contact=CONTACT,
    rotor_count="i8",
    rotors=(ROTOR, (MAX_ROTORS,)),
    escs=(ESC, (MAX_ROTORS,)),
    collider=COLLIDER,
    faults=FAULTS,
    journal=JOURNAL,
)


def blank_plant(vehicle: Vehicle, gravity: float, step: float) -> Records:
    """One PLANT with all that the vehicle file says, for `start_plant` to finish."""
    lag = min(min(rotor.lags) for rotor in vehicle.rotors)
    if step > lag:
        raise InputError(
            f"physics_step: {step:g} s is longer than the rotors' time_constant; "
            f"allowed for {vehicle.name}: at most {lag:g} s"
        )
    records = np.zeros(1, PLANT)
    plant = records[0]
    plant["step_ns"] = nanoseconds(step)
    plant["step"] = plant["last_span"] = plant["step_ns"] / NANOSECONDS
    configure_body(plant["body"], vehicle, gravity)
    configure_air(plant["air"], vehicle.aerodynamics)
    plant["only_thrust"] = not (vehicle.aerodynamics or any(r.inertia for r in vehicle.rotors))
    plant["rotor_count"] = len(vehicle.rotors)
    for rotor, spec, top in zip(plant["rotors"], vehicle.rotors, vehicle.top_speeds, strict=False):
        configure_rotor(rotor, spec, plant["step"])
        rotor["top_speed"] = top
    if vehicle.power:
        configure_drive(plant["drive"], vehicle.power, vehicle.camera.load)
        configure_battery(plant["battery"], vehicle.power.battery)
    configure_envelope(plant["collider"]["envelope"], vehicle)
    plant["collider"]["friction"] = vehicle.contact.friction
    plant["collider"]["restitution"] = vehicle.contact.restitution
    plant["contact"]["crash_speed"] = vehicle.contact.crash_speed
    silence_absent(plant["faults"], vehicle.sensors)
    return records


class Plant:
    def __init__(
        self, vehicle: Vehicle, world: World, start: Start, step: float, command_delay: float = 0.0
    ) -> None:
        self.vehicle = vehicle
        check_faults(world.schedule, vehicle.sensors)
        self.records = blank_plant(vehicle, world.gravity, step)
        self.record: Record = self.records[0]
        queue = np.zeros(round(command_delay / step) + 1, MOTOR_COMMAND)
        queue["values"] = start.rotor_speed
        shapes = shape_records(world.obstacles)
        schedule = change_records(list(world.schedule), len(vehicle.rotors))
        self.tables: Tables = (queue, shapes, schedule)
        air = change_records([world.conditions.over(STILL_AIR)], len(vehicle.rotors))
        if not start_plant(self.record, start.record(), air[0], self.tables):
            raise InputError(f"initial.position: {list(start.position)} is inside an obstacle")

    @property
    def time(self) -> int:
        return int(self.record["time"])

    def update(self, time: int, command: Records) -> list[Event]:
        """Hold one MOTOR_COMMAND until `time`, in ns since the start."""
        steps = (time - self.time) // int(self.record["step_ns"])
        advance(self.records, command, self.tables, steps)
        return take_events(self.record["journal"])

    def change(self, conditions: Conditions) -> None:
        apply_change(self.record, change_records([conditions], len(self.vehicle.rotors))[0])
        sense_surroundings(self.record, self.tables[2])

    def restore_drag_area(self) -> None:
        aerodynamics = self.vehicle.aerodynamics
        self.record["air"]["drag_area"] = aerodynamics.drag_area if aerodynamics else 0.0
