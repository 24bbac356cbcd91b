"""One output over two parameters."""
