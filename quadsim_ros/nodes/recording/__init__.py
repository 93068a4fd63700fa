"""The parts of the recorder that deal with the user's own topics and nodes."""
