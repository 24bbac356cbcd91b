# Fig. 6 when four in five entries of the hidden direction are 0.
study: phases
law: two-cluster
prior: sparse
fixed: {density: 0.2}
grid:
  rho: {start: 0, stop: 2, num: 251}
  sigma: {start: 0, stop: 1.2, num: 301}
trace: phase
