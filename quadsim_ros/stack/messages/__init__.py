"""What the messages say, as plain values: the nodes publish it, and a direct flight records it."""
