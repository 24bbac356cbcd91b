"""Exact phase diagrams of unsupervised learning in high dimensions."""

__version__ = "0.1.0"
