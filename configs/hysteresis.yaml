# The loop of Fig. 1. Started at the true axis, estimators hold the upper branch down to alpha_1.
# With no hint AMP stays low until alpha_2.
study: simulation
fixed: {rho: 1.1, sigma: 0.5, n: 20000, sampling: lazy}
grid:
  estimator: [amp-informed, potential-informed, amp]
  alpha: [3.4, 3.9, 4.2, 4.5, 5, 5.6, 6, 7]
trials: 3
