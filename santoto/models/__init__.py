"""One thin adapter per provider, with retries and prices in one place each."""
