# A law with the mean and variance of the noise, so PCA sees nothing. Its shape runs from Laplace
# (beta = 1) through the normal (beta = 2), which cannot be learned, toward the uniform.
study: phases
law:
  pdf: exp(-abs(x)**beta)
  standardize: true
grid:
  beta: {start: 0.5, stop: 8, num: 301, scale: log}
