"""A sweep's files: checkpoints while it runs, and the result that they become."""
