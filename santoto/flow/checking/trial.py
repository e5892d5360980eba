"""See `flow.trial`."""

from santoto.flow.trial import Trial as Trial
