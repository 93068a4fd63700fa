"""Reading and writing text, YAML and tables, and the schema that checks what was read."""
