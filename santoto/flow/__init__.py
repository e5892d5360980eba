"""Agent Flow: reach a goal with tools, in conversation with a simulated user, within a limit."""

# Names load on first use, as listed in __init__.pyi.
import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
