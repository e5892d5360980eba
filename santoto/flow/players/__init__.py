"""The players that need no key, and the seat of a user's own code."""
