"""Changes requests: context policies, and redaction."""
