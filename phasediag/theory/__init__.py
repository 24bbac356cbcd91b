"""Buhot & Gordon (1998), for any law. Overlaps are held as odds z = q/(1 − q), q = R²."""
