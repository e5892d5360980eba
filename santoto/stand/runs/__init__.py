"""The game as a benchmark: running it, recording it, and reading the original's games."""
