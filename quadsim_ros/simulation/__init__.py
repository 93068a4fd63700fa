"""The one simulation: its tick, its hooks, its score and its result."""
