"""Reading other people's results into tables."""
