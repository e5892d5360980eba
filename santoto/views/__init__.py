"""HTML and SVG, for widgets and published pages alike."""
