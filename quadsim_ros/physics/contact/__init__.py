"""What happens when a vehicle touches something."""
