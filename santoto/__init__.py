"""A Jupyter kit for benchmarking LLM agents. Start with `run`, `load` and `stats.leaderboard`."""

# Names load on first use, as listed in __init__.pyi, so importing this costs nothing.
import lazy_loader

from santoto.store import registry

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

registry.register("stand", "santoto.stand.runs.benchmark:STAND")
registry.register("flow", "santoto.flow.runs.benchmark:FLOW")
