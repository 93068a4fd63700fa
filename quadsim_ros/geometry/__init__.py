"""The shapes of the world and of a vehicle: distances and rays."""
