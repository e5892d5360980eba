"""`publish`: a static site with a leaderboard, replays and journals."""
