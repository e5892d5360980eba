"""`santoto mcp`: one run, for any client of the Model Context Protocol to play."""
