"""Replay, play and the other widgets. They hold controls; `santoto.views` makes their HTML."""
