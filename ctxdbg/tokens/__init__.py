"""Token counts, from the request alone. This file imports nothing, so that `worker` starts at once."""
