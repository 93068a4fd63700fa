"""The parts of a vehicle, each read from a model in SDF or URDF. `sdf/vehicle.py` joins them."""
