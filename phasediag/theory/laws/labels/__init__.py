"""Laws with labels."""
