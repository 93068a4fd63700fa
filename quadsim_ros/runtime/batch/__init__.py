"""Many vehicles that do not meet, stepped together from arrays."""
