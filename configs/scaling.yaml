# How the jump of AMP sharpens as the dimension grows. This one is for a cluster:
#   phasediag submit configs/scaling.yaml --shards 100 -- --time=4:00:00 --mem=8G
study: simulation
fixed: {rho: 1.2, sigma: 0.5, estimator: amp}
grid:
  n: [250, 1000, 4000, 16000]
  alpha: {start: 1.8, stop: 3.6, step: 0.1}
trials: 100
