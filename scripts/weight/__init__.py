"""Trains the model in `ctxdbg.analysis.facts.weight`."""
