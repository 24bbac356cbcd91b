from phasediag import run_sweep


def simulate(estimators, trials, law="two-cluster", prior="spherical", **fixed):
    """One point, with a row for each estimator and a column for each trial."""
    config = {"study": "simulation", "law": law, "prior": prior, "fixed": fixed, "trials": trials}
    return run_sweep(config | {"grid": {"estimator": estimators}}, workers=1, quiet=True)
