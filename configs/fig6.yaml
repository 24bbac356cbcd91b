# Fig. 6 of Buhot & Gordon (1998): two clusters at ±rho, each of width sigma.
study: phases
law: two-cluster
grid:
  rho: {start: 0, stop: 2, num: 1001}
  sigma: {start: 0, stop: 1.2, num: 1201}
trace: phase
