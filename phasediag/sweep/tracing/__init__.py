"""Following the boundaries of a flag output over two axes."""
