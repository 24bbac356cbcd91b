from numpy.testing import assert_allclose

NAMES = ("alpha_c", "alpha_1", "r_1", "alpha_g", "r_g", "alpha_2")


def assert_thresholds(found, expected, names=NAMES):
    """Each α to 1e-8 relative and each R to 1e-6, with NaN and infinity in the same places."""
    assert found.converged.all()
    for name in names:
        tolerance = {"rtol": 0, "atol": 1e-6} if name.startswith("r_") else {"rtol": 1e-8}
        assert_allclose(getattr(found, name), expected[name], err_msg=name, **tolerance)
