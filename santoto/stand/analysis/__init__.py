"""Many games at once, reviews of single games, and the bound on any score."""
