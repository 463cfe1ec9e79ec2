"""Context policies. `Policy.apply` and `simulate` both send a conversation through one `Engine`."""
