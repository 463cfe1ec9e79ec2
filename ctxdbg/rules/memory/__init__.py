"""Rules about what the context keeps and forgets."""
