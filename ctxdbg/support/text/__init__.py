"""Text and JSON, as every layer handles them."""
