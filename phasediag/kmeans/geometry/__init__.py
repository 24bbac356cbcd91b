"""Symmetric sets of centres, and their Voronoi means."""
