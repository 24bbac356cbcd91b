# Fig. 6 when the entries of the hidden direction are ±1.
study: phases
law: two-cluster
prior: binary
grid:
  rho: {start: 0, stop: 2, num: 501}
  sigma: {start: 0, stop: 1.2, num: 601}
trace: phase
