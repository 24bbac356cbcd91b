from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from scipy.stats import foldnorm, norm, ortho_group

from phasediag.errors import InputError
from phasediag.kmeans.geometry.isogons import is_stable_isogon
from phasediag.kmeans.geometry.shapes import vertices
from phasediag.kmeans.geometry.voronoi import voronoi_means

EDGES = {
    ("tetrahedron", None): 6,
    ("octahedron", None): 12,
    ("cube", None): 12,
    ("icosahedron", None): 30,
    ("dodecahedron", None): 30,
    ("simplex", 2): 1,
    ("simplex", 30): 435,
    ("orthoplex", 40): 760,
    ("polygon", 7): 7,
}


def signed_permutations(*coordinates):
    signs = list(product((1, -1), repeat=len(coordinates)))
    return np.unique([np.multiply(p, s) for p in permutations(coordinates) for s in signs], axis=0)


@pytest.mark.parametrize(("shape", "k"), EDGES)
def test_shapes_have_their_edges_of_length_one(shape, k):
    distances = pdist(vertices(shape, k))
    assert np.isclose(distances, 1).sum() == EDGES[shape, k] and distances.min() > 1 - 1e-12


@given(st.sampled_from(list(EDGES)), st.integers(0, 1000))
def test_regular_shapes_are_stable_in_any_position_until_disturbed(shape, seed):
    rng = np.random.default_rng(seed)
    points = np.pad(vertices(*shape), ((0, 0), (0, 2)))
    points = 1e3 * rng.permutation(points) @ ortho_group.rvs(points.shape[1], random_state=rng)
    assert is_stable_isogon(points)
    assert not is_stable_isogon(points + rng.normal(scale=10, size=points.shape))


@pytest.mark.parametrize(
    ("points", "stable"),
    [
        (signed_permutations(1, 1, 0), True),  # cuboctahedron
        (signed_permutations(1, 1, 0, 0), True),  # 24-cell
        (signed_permutations(2, 1, 0), False),  # truncated octahedron: a mirror fixes a plane
        (list(product((2, -2), (1, -1))), False),  # rectangle
        ([[*corner, z] for corner in vertices("polygon", 3) for z in (1, -1)], False),  # prism
        (np.eye(3), False),  # a triangle off the origin
        (np.vstack([vertices("cube") / 3**0.5 * 2, np.eye(3), -np.eye(3)]), False),  # two orbits
        ([[1, 0]], False),
        ([[1], [1], [-1], [-1]], False),
    ],
)
def test_known_point_sets(points, stable):
    assert is_stable_isogon(points) == stable


@given(st.floats(0.01, 30), st.floats(0.1, 5))
def test_two_centres_give_the_folded_normal(a, sigma):
    means = voronoi_means([[a], [-a]], sigma).means
    assert_allclose(means.ravel(), np.array([1, -1]) * foldnorm.mean(a / sigma) * sigma, rtol=1e-12)


def test_the_cube_factorises_into_folded_normals():
    centers = 2 * vertices("cube")
    found = voronoi_means(centers + 5, 1.5)
    exact = 5 + centers * 1.5 * foldnorm.mean(1 / 1.5)
    assert np.linalg.norm(found.means - exact, axis=1).max() < 4 * found.standard_error < 0.01


def test_the_orthoplex_quadrature_agrees_with_a_direct_sample():
    rng = np.random.default_rng(0)
    centers = 2 * vertices("orthoplex", 8)
    x = centers[np.arange(10**6) % 8] + rng.standard_normal((10**6, 4))
    cell = x[(x @ centers.T).argmax(axis=1) == 0]
    error = cell.std(axis=0) / len(cell) ** 0.5
    assert (np.abs(voronoi_means(centers, 1).means[0] - cell.mean(axis=0)) < 4 * error).all()


def test_centres_with_no_symmetry_against_truncated_normals():
    centers, cut = np.array([0.0, 1, 4]), 0.5
    mass = norm.cdf(cut - centers)
    exact = (centers * mass - norm.pdf(cut - centers)).sum() / mass.sum()
    found = voronoi_means(np.column_stack([centers, np.ones(3)]), 1)
    assert np.linalg.norm(found.means[0] - [exact, 1]) < 4 * found.standard_error < 0.01


def test_bad_centres():
    with pytest.raises(InputError, match="distinct"):
        voronoi_means([[1], [1]], 1)
    with pytest.raises(InputError, match="positive sigma"):
        voronoi_means([[1], [2]], 0)
