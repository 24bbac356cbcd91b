# The loop of Fig. 1. Started at the true axis, estimators hold the upper branch down to alpha_1.
# With no hint they stay low until alpha_2.
study: simulation
fixed: {rho: 1.1, sigma: 0.5, n: 2000}
grid:
  estimator: [amp-informed, potential-informed, amp, potential]
  alpha: [3, 3.5, 3.9, 4.2, 4.5, 5, 5.5, 6, 7]
trials: 6
