"""Tasks drawn afresh, whose answers a rule engine works out from a handbook."""
