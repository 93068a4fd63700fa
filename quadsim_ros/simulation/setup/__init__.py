"""From what a user asks for to a checked plan for each vehicle."""
