"""`fly`, and its result as a table, a report and a picture. So it lies above bags and analysis."""
