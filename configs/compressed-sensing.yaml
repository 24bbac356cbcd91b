# Compressed sensing: how many exact measurements recover a sparse signal, in principle and by AMP.
study: phases
law: linear
prior: sparse
grid:
  density: {start: 0.002, stop: 1, step: 0.002}
