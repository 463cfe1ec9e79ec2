"""Blocks → provider bodies. A writer carries a rewritten conversation back into the request it came from."""
