"""A `Policy` in the place where each agent framework lets one rewrite what the model is sent."""
