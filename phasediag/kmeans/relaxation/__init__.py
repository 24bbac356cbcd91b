"""Solving the SDP, and proving bounds on it."""
