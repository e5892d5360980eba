"""Strict loopback stand-ins for the providers, which the real SDKs are pointed at.

They hold the rules that the providers document. They prove what the SDKs send, not that the live
services accept it.
"""

from tests.providers.script import KEY, MODELS, Answer, Failure
from tests.providers.server import Providers

__all__ = ["KEY", "MODELS", "Answer", "Failure", "Providers"]
