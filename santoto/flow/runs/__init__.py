"""Tasks as a benchmark: running them, recording them and ranking the players."""
