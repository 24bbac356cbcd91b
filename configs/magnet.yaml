# A study of your own: the function blume_capel, in magnet.py beside this file.
study: magnet.py:blume_capel
grid:
  T: {start: 0.02, stop: 0.8, num: 40}
  D: {start: 0, stop: 0.6, num: 31}
trace: phase
