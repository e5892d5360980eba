"""`santoto serve`, as a process on loopback."""

import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def served(*flags):
    """Yields the process, and each participant's link by code."""
    command = [sys.executable, "-m", "santoto", "serve", "--port=0", *map(str, flags)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            lines = iter(lambda: server.stdout.readline().split(), [])
            links = {}
            for code, link, *_ in lines:
                if not link.startswith("http"):
                    break
                links[code] = link
            yield server, links
        finally:
            server.terminate()
