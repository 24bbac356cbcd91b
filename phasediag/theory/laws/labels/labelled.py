"""Laws whose patterns are standard normal, and whose labels depend on λ."""

from abc import abstractmethod

import numpy as np

from phasediag.arrays import Bools, Floats
from phasediag.errors import InputError
from phasediag.theory.laws.law import Law, Smoothed


class LabelledLaw(Law):
    """A subclass sets `mean` and `excess` to 0, and gives the moments at each label instead."""

    @property
    @abstractmethod
    def mean_square(self) -> Floats: ...

    @property
    @abstractmethod
    def excess_square(self) -> Floats: ...

    @property
    @abstractmethod
    def excess_cube(self) -> Floats: ...

    @abstractmethod
    def label(self, rng: np.random.Generator, field: Floats) -> Floats:
        """Labels of a single law, drawn for these λ. Two labels are ±1."""

    @abstractmethod
    def labelled_score(self, omega: Floats, variance: float, labels: Floats) -> Smoothed:
        """`score`, given the labels."""

    @abstractmethod
    def generalization_error(self, odds: Floats) -> Floats: ...

    def possible(self, labels: Floats) -> Bools:
        """Which of these labels the law can give."""
        return np.abs(labels) == 1

    def draw(self, rng: np.random.Generator, count: int) -> tuple[Floats, Floats]:
        field = rng.standard_normal(count)
        return field, self.label(rng, field)

    def score(self, omega: Floats, variance: float, labels: Floats | None = None) -> Smoothed:
        if labels is None:
            raise InputError("this law has labels. Give them with the patterns.")
        return self.labelled_score(omega, variance, labels)
