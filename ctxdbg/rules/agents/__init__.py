"""Rules about several agents that work together."""
