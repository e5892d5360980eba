"""The `varied` rules: a fair drawn from the seed, its notices, and the players who plan for it."""
