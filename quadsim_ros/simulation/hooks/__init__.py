"""The user's Python in the tick: controllers, forces and observers."""
