"""One sweep on many machines: shards, Slurm and Dask."""
