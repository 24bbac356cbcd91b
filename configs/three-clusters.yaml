# Three equal clusters in a row, at -rho, 0 and rho.
study: phases
law:
  weights: [1, 1, 1]
  means: [-rho, 0, rho]
  sigmas: [sigma, sigma, sigma]
grid:
  rho: {start: 0, stop: 2.5, num: 126}
  sigma: {start: 0.01, stop: 1.2, step: 0.01}
trace: phase
