"""The parts of the bridges to firmware."""
