import pytest

from tests.figures.sweeps import SWEEPS


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("plane --show alpha_gg", "Did you mean 'alpha_g'"),
        ("plane --at sigma=0.503", "nearest value is 0.5"),
        ("plane --at sigma", "has no value"),
        ("plane --at width=1", "unknown axis"),
        ("plane --at sigma=0.5 --at rho=1", "one point"),
        ("plane --show r_1 --show r_g", "one output"),
        ("cut --show phase --show r_g", "a figure to itself"),
        ("plane --at rho=1 --at rho=2", "twice"),
        ("cut --at sigma=0.4", "nearest value is 0.5"),
        ("plane -o plane.jpg", ".png, .pdf or .svg"),
        ("plane cut", "over sigma and rho, but"),
        ("cut lines", "those two axes"),
        ("three lines", "another law"),
        ("points --at estimator=hebb", "amp, pca"),
        ("points --show overlap>high", "not a number"),
        ("points --show overlop>0.5", "Did you mean 'overlap'"),
        ("points --show converged>0.5", "converged=false"),
        ("cut --size 3", "3.375x2.8"),
        ("cut --size 86x60", "inches"),
        ("cut --size 1x1", "no room"),
        ("cut --xlim 1,1", "two different"),
        ("cut --ylim 0,nan", "finite"),
        ("cut --style absent.mplstyle", "No such file"),
        ("absent.h5", "does not exist"),
    ],
)
def test_plot_refuses(command, saved, arguments, message):
    words = [saved(word) if word in SWEEPS else word for word in arguments.split()]
    assert message in command("plot", *words, code=2).stderr
