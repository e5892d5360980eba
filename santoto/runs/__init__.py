"""Joins players to benchmarks: the agent loop, the journal, the runner and the tables."""
