"""Sessions with several agents: who started whom, what each was given, and the state that they share."""
