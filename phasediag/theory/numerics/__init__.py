"""Integrals and roots, many at once."""
