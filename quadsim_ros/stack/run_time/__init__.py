"""What can be changed while a stack runs: its world, its vehicles and its next flight."""
