"""Estimators of the hidden axis on finite samples. Patterns are the rows of a matrix Ξ."""
