import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, ndtr

from phasediag import Door, InputError, Phase, Probability, learning_curves, thresholds


def test_the_binary_door_has_its_reference_thresholds():
    found = thresholds(Probability(lambda x: np.abs(x) > 0.67449), prior="binary")
    assert (found.alpha_1, found.r_g) == (0, 1)
    assert_allclose([found.alpha_g, found.alpha_2], [1, 1.566432597], rtol=1e-8)


@pytest.mark.parametrize("variance", [1, 0.5, 1e-2, 1e-8])
def test_the_score_is_that_of_the_door(variance):
    rng, door = np.random.default_rng(0), Door(0.8, noise=0.1, flip=0.02)
    law = Probability(lambda x: 0.98 + 0.96 * (ndtr((x - 0.8) / 0.1) - ndtr((x + 0.8) / 0.1)))
    omega, labels = rng.normal(size=200), rng.choice([-1.0, 1.0], 200)
    found, expected = (each.score(omega, variance, labels) for each in (law, door))
    assert_allclose(found, expected, rtol=5e-3, atol=5e-3)


def test_labels_are_drawn_with_the_probability():
    field, labels = Probability(lambda x, a: ndtr(x - a), args=[0.5]).draw(
        np.random.default_rng(0), 200_000
    )
    shift = 0.5 / np.sqrt(2)
    expected = [2 * ndtr(-shift) - 1, np.exp(-shift * shift / 2) / np.sqrt(np.pi)]
    assert_allclose([labels.mean(), (labels * field).mean()], expected, atol=0.007)


@pytest.mark.parametrize("chance", [0, 0.3, 1])
def test_a_constant_is_unlearnable(chance):
    law = Probability(lambda x: chance)
    assert thresholds(law).phase == Phase.unlearnable
    curves = learning_curves(law, 5)
    assert curves.r_bayes == 0
    assert_allclose(curves.generalization_error, min(chance, 1 - chance), atol=1e-12)


def test_only_an_odd_rule_folds():
    law = Probability(lambda x, bias: expit(3 * x + bias), args=[[0, 1e-6, 1]])
    assert law.folds.tolist() == [True, False, False]


@pytest.mark.parametrize(
    ("probability", "message"),
    [
        (lambda x: 0.5 + x / 100, "must be from 0 to 1"),
        (lambda x: 1.5 * np.exp(-1e4 * (x - 1.1) ** 2), "must be from 0 to 1"),
        (lambda x: np.sqrt(np.tanh(x)), "is nan at"),
        (lambda x: np.exp(500 * x) / (1 + np.exp(500 * x)), "overflows, write"),
        (lambda x: math.exp(-x * x), "function of NumPy arrays"),
    ],
)
def test_bad_probabilities(probability, message):
    with pytest.raises(InputError, match=message):
        Probability(probability)


def test_the_error_counts_a_label_that_only_just_wins():
    """Behind a narrow door, the inner label is the likelier only in a sliver of t."""
    width, noise = 0.05, 0.02
    law = Probability(lambda x: 1 + ndtr((x - width) / noise) - ndtr((x + width) / noise))
    odds = np.geomspace(180, 260, 10)
    found, true = (
        each.flat(odds.shape).generalization_error(odds) for each in (law, Door(width, noise))
    )
    assert_allclose(found, true, atol=1e-10)
