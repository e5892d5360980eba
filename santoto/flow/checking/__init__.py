"""Proving that a task is solvable and fair."""
