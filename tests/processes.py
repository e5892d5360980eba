"""Real processes to kill, which start without importing the kit and the SDKs each time."""

import multiprocessing
import os
import sys

_CONTEXT = multiprocessing.get_context("forkserver" if sys.platform == "linux" else "spawn")
_CONTEXT.set_forkserver_preload(
    ["santoto.cli", "openai.resources", "anthropic", "google.genai", "xai_sdk", "pytest"]
)


def start(environment, function, *arguments):
    """Call a module's function in another process, with more environment variables."""
    process = _CONTEXT.Process(target=_call, args=(environment, function, arguments), daemon=True)
    process.start()
    return process


def _call(environment, function, arguments):
    os.environ.update(environment)
    function(*arguments)
