base: fair
turns: 3
workers: 6
costs: {cider: 3}
