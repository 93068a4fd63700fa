"""What nodes share: the event loop, parameters and launching."""
