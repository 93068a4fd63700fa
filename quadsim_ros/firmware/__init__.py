"""Starts PX4 or ArduPilot for a vehicle, and flies it from a ground station of ours."""
