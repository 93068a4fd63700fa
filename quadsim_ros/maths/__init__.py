"""Vectors, quaternions, random streams and geodesy."""
