# Four estimators against the curve that each should follow.
study: simulation
fixed: {rho: 1.4, sigma: 0.5, n: 10000, sampling: lazy}
grid:
  estimator: [amp, potential, pca, hebb]
  alpha: {start: 0.25, stop: 3, step: 0.25}
trials: 6
