"""A bound for any number of points, as the sum of the bounds of small subsets."""
