"""Forwards to `flow.checker` and `flow.trial`."""
