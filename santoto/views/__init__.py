"""HTML and SVG, for widgets and published pages alike.

The modules prepare data, and the macros in `templates/` hold all the markup.
"""
