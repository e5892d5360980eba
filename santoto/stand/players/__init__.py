"""The stand's players that need no key."""
