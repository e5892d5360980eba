"""See `flow.checker`."""

from santoto.flow.checker import check as check
