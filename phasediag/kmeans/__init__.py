"""The k-means SDP of Mixon, Villar and Ward (arXiv:1602.06612): relax, denoise, round."""
