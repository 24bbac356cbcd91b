# The exact lines of Fig. 6. Lay them over it with `phasediag plot fig6.h5 lines.h5`.
study: boundaries
grid:
  sigma: {start: 0, stop: 1, step: 0.001}
