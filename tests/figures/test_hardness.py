from phasediag import Mixture, learning_curves, plot_result, run_sweep
from phasediag.figures.hardness import EASY, HARD, NO_OVERLAP
from tests.figures.reading import colours_at, legend
from tests.figures.sweeps import span


def test_a_cut_has_its_three_regions(plot):
    figure = plot("cut")
    found = colours_at(figure, [(0.95, alpha) for alpha in (3, 20, 100)])
    assert found == [NO_OVERLAP.colour, HARD.colour, EASY.colour]
    assert legend(figure)[0] == "impossible: R = 0"


def test_the_hard_range_of_a_second_loop_is_drawn():
    means = ["-a - 0.2", "-a + 0.2", "a - 0.2", "a + 0.2"]
    law = {"weights": [1] * 4, "means": means, "sigmas": [0.02] * 4}
    result = run_sweep({"law": law, "grid": {"a": span(1.5, 1.6, 11)}}, workers=1, quiet=True)
    curves = learning_curves(Mixture([1] * 4, [-1.73, -1.33, 1.33, 1.73], [0.02] * 4), 1.6)
    assert curves.r_amp < curves.r_bayes and result["alpha_2"][3] < 1.6
    assert colours_at(plot_result(result), [(1.53, 1.6)]) == [HARD.colour]
