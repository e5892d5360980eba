"""Journals on disk, the runs and tables read from them, and their verification."""
