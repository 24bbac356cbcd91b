"""Each figure, whole: what it needs is read or computed here, and handed to `plot`."""
