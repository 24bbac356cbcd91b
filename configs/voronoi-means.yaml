# The Voronoi means conjecture: k-means centroids approach the Voronoi means, not the centres.
study: voronoi
fixed: {separation: 2.5, sigma: 1}
grid:
  centers: [tetrahedron, octahedron, icosahedron]
  per_cluster: {start: 10, stop: 10000, num: 7, scale: log}
trials: 8
