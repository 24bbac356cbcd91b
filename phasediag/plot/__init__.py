"""Figures. They draw what they are given and solve nothing."""
