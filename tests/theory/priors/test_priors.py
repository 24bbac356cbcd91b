import numpy as np
import pytest
from numpy.testing import assert_allclose

from phasediag import Binary, MixturePrior, Sparse, SparseBinary, Spherical
from phasediag.theory.priors.table import table_of
from tests.theory import direct_models

PRIORS = [
    Spherical(),
    Binary(),
    Sparse(0.1),
    SparseBinary(0.3),
    MixturePrior([0.5, 0.3, 0.2], [0, 1, -2], [0, 0, 0.5]),
]


@pytest.mark.parametrize(("name", "kind"), [("sparse", Sparse), ("sparse-binary", SparseBinary)])
def test_against_scipy(name, kind):
    for density, r in 10 ** np.random.default_rng(0).uniform([-3, -3], [0, 0.5], (12, 2)):
        r *= 100 * density
        direct = direct_models.Prior(name, density)
        _, v, _, information = kind([density]).errors(np.array([r]), True)
        assert_allclose(v, direct.error(r), rtol=1e-7)
        assert_allclose(information, direct.information(r), atol=1e-8)


def test_fixed_rules_meet_adaptive_panels_at_any_density():
    rng = np.random.default_rng(1)
    f = np.append(10 ** rng.uniform(-12, 0, 150), 1 - 10 ** rng.uniform(-17, -1, 50))
    r = f * 10 ** np.append(rng.uniform(-2, 3, 100), rng.uniform(-8, 30, 100))[rng.permutation(200)]
    for named, spelled in (
        (Sparse(f), MixturePrior([1 - f, f], [0, 0], [0, 1])),
        (SparseBinary(f), MixturePrior([1 - f, f / 2, f / 2], [0, 1, -1], [0, 0, 0])),
    ):
        assert_allclose(named.channel(r, True)[:2], spelled.channel(r, True)[:2], rtol=1e-8)
        assert_allclose(named.channel(r, True)[2] / f, spelled.channel(r, True)[2] / f, atol=1e-9)


@pytest.mark.parametrize("prior", PRIORS)
def test_the_growth_and_the_entropy_are_derivatives(prior):
    r, h = np.geomspace(1e-4, 60, 15), 1e-5
    low, here, high = (prior.channel(r * np.exp(step), True) for step in (-h, 0, h))
    assert_allclose(np.log(high.odds / low.odds) / (2 * h), here.growth, rtol=1e-6)
    rate = here.growth * here.odds / (1 + here.odds) ** 2  # dq/d ln r
    assert_allclose((high.entropy - low.entropy) / (2 * h), -r * rate / 2, rtol=1e-5, atol=1e-9)


@pytest.mark.parametrize("prior", PRIORS[1:])
def test_a_table_gives_the_integrals_within_its_range_and_beyond(prior):
    r = 10 ** np.random.default_rng(2).uniform(-14, 14, 300)
    assert_allclose(table_of(prior).channel(r, True), prior.channel(r, True), rtol=1e-9, atol=1e-13)


@pytest.mark.parametrize("prior", PRIORS)
def test_the_posterior_of_samples_has_the_channels_error(prior):
    rng, r = np.random.default_rng(3), 1.7
    x = prior.sample(rng, 200_000)
    mean, variance = prior.posterior(r**0.5 * x + rng.standard_normal(x.size), r)
    v = 1 / (1 + prior.channel(np.array([r])).odds[0])
    assert_allclose([x.mean(), (x * x).mean()], [prior.mean, 1], atol=0.03)
    assert_allclose([((x - mean) ** 2).mean(), variance.mean()], v, rtol=0.03)
    assert prior.is_symmetric == (not isinstance(prior, MixturePrior))
