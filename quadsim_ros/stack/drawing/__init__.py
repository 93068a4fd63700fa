"""How obstacles and vehicles look, for the deck, the report and RViz."""
