"""Playing runs: the episode contract, the one agent loop, players, the runner and the budget."""
