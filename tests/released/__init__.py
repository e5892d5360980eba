"""What the release `ee1ee37` offered, and a small study that it stored.

`python -m tests.released` wrote tests/data/released with that release. Never run it with a later
one: the files stand for what users already have.
"""
