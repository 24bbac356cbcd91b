# A cut through Fig. 6: where learning is impossible, hard and easy, against alpha.
study: phases
fixed: {sigma: 0.5}
grid:
  rho: {start: 0.3, stop: 1.5, step: 0.001}
