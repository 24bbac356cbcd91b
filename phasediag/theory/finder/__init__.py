"""The one threshold finder: the branches of a model, and which of them each curve takes."""
