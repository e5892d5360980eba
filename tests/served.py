"""`santoto serve` as a process on loopback, and a proxy to put in front of it."""

import asyncio
import os
import re
import signal
import ssl
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


@contextmanager
def served(*flags, terminal=os.devnull):
    """Yields the process, and each participant's link by code. `terminal` is a file for stderr."""
    command = [sys.executable, "-m", "santoto", "serve", *map(str, flags)]
    # A background job ignores Ctrl+C, and would pass that on to the server.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with (
        Path(terminal).open("ab") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as server,
    ):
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


def self_signed(path):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    now = datetime.now(UTC)
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(1))
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    secret = key.private_bytes(pem, form, serialization.NoEncryption())
    path.write_bytes(secret + draft.sign(key, hashes.SHA256()).public_bytes(pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


class Proxy:
    """Adds HTTPS to a port on loopback, and like most proxies puts in its own name for the host.

    While `passes_sockets` is off, pages load but no WebSocket carries anything.
    """

    def __init__(self, port):
        self.port, self.passes_sockets, self._loop = port, True, asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        context = self_signed(Path("proxy.pem"))
        listening = asyncio.start_server(self._connect, "127.0.0.1", 0, ssl=context)
        self._server = asyncio.run_coroutine_threadsafe(listening, self._loop).result()
        self.url = f"https://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _close(self):
        self._server.close()
        relays = asyncio.all_tasks() - {asyncio.current_task()}
        for relay in relays:
            relay.cancel()
        await asyncio.gather(*relays, return_exceptions=True)

    async def _connect(self, from_browser, to_browser):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self.port)
        with suppress(asyncio.CancelledError):
            await asyncio.gather(
                self._relay(from_browser, to_server), self._relay(from_server, to_browser)
            )

    async def _relay(self, reader, writer):
        is_a_socket = False
        with suppress(OSError):
            while data := await reader.read(2**16):
                is_a_socket |= b"\r\nUpgrade: websocket\r\n" in data[:2000]
                while is_a_socket and not self.passes_sockets:
                    await asyncio.sleep(0.05)
                writer.write(re.sub(rb"\r\nHost: [\d.:]+", b"\r\nHost: backend", data, count=1))
                await writer.drain()
        writer.close()
