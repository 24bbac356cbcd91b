# How the jump of AMP sharpens as the dimension grows.
study: simulation
fixed: {rho: 1.2, sigma: 0.5, estimator: amp, sampling: lazy}
grid:
  n: [300, 3000, 30000]
  alpha: {start: 1.6, stop: 3.6, step: 0.2}
trials: 16
