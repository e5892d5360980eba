"""See `flow.trial`."""

from santoto.flow.trial import in_fewest_turns as in_fewest_turns
from santoto.flow.trial import unseen_values as unseen_values
