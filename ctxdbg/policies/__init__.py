"""Context policies. `Policy.apply` and `simulate` both send a conversation through one `Engine`."""

from ctxdbg.policies.policy import Policy

__all__ = ["Policy"]
