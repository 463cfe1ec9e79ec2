"""There is one module for each format. The registry finds each of them, and uses its `FORMAT`."""
