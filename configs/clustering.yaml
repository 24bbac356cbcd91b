# The regimes of the k-means SDP on three Gaussian clusters, as the dimension grows.
study: clustering
fixed: {centers: simplex, k: 3, per_cluster: 30, sigma: 1}
grid:
  separation: {start: 1, stop: 11, step: 0.5}
  dim: {start: 2, stop: 512, num: 9, scale: log}
trials: 9
