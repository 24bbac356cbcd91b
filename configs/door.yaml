# The binary door: the label says only whether |field| exceeds `width`.
study: phases
law: door
prior: binary
grid:
  width: {start: 0.2, stop: 1.5, step: 0.002}
