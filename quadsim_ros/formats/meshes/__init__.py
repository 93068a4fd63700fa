"""A reader for each mesh format. `formats/mesh_file.py` chooses one, and joins what it finds."""
