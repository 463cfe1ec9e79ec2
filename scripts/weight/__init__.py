"""Trains the model in `ctxdbg.facts.weight`."""
