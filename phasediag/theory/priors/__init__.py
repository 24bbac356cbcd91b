"""A prior says what the hidden direction looks like."""
