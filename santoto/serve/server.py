"""Voilà, cut down to one page that only a participant's link opens."""

from __future__ import annotations

import logging
import socket
import tempfile
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import nbformat
from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager
from tornado import httpserver, ioloop, web
from traitlets.config import Config

from santoto.stand.runs.cohort import SECRET, Cohort
from santoto.views.phrases import Words
from santoto.views.play import doorway

try:
    from voila.app import Voila
    from voila.tornado.handler import TornadoVoilaHandler
except ImportError as error:
    raise ImportError('This command needs Voilà: pip install "voila>=0.5.13,<0.6"') from error

# Voilà tells a kernel the path of its page as SCRIPT_NAME. `__stderr__` is the server's terminal.
CELL = """\
import logging, os, sys
from santoto.stand.runs.cohort import Cohort
from santoto.widgets.participant import Participant

logging.basicConfig(stream=sys.__stderr__, format="santoto: %(message)s", level="ERROR")
Participant(Cohort({store!r}, {name!r}).read(), os.environ["SCRIPT_NAME"].rpartition("/")[2])
"""
# Of Voilà's routes, these serve a kernel to whoever knows its random id, and installed assets.
ROUTES = (
    "/api/kernels/",
    "/voila/api/",
    "/voila/labextensions/",
    "/voila/static/",
    "/voila/templates/",
)
# None of these runs code.
MESSAGES = ["comm_open", "comm_close", "comm_msg", "comm_info_request", "kernel_info_request"]
EXTENSIONS = [
    "@voila-dashboards/widgets-manager8",
    "@jupyter-widgets/jupyterlab-manager",
    "anywidget",
]
KERNEL_FLAGS = [
    "--IPKernelApp.log_level=ERROR",  # or it warns that its loopback connection is not encrypted
    "--IPKernelApp.capture_fd_output=False",  # or the page would be sent what is logged
]
MOST_PAGES = 3  # of one link, so that reloading cannot fill the memory
RECONNECT_SECONDS = 10  # that a kernel waits for a page that has gone
LOADING_SECONDS = 300  # that it waits for one that has yet to connect


class Kernels(AsyncMappingKernelManager):
    """One for each open page."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._links: dict[str, str] = {}  # by kernel, from the oldest

    async def start_kernel(self, **options: Any) -> str:  # type: ignore[override]
        new: str = await super().start_kernel(**options, extra_arguments=KERNEL_FLAGS)
        link = options["env"]["SCRIPT_NAME"]
        self._links = {kernel: own for kernel, own in self._links.items() if kernel in self}
        others = [kernel for kernel, own in self._links.items() if own == link]
        self._links[new] = link
        if len(others) >= MOST_PAGES:
            await self._stop(min(others, key=self._is_watched))
        return new

    def notify_disconnect(self, kernel_id: str) -> None:
        super().notify_disconnect(kernel_id)
        ioloop.IOLoop.current().call_later(RECONNECT_SECONDS, self._stop_if_left, kernel_id)

    def _is_watched(self, kernel: str) -> bool:
        return bool(self._kernel_connections.get(kernel))

    async def _stop_if_left(self, kernel: str) -> None:
        if not self._is_watched(kernel):
            await self._stop(kernel)

    async def _stop(self, kernel: str) -> None:
        if self._links.pop(kernel, None):
            with suppress(web.HTTPError):  # its page may have just stopped it
                await self.shutdown_kernel(kernel, now=True)


def _refuse(handler: web.RequestHandler) -> None:
    handler.set_status(404)
    handler.set_header("Content-Type", "text/plain; charset=utf-8")
    handler.finish(handler.settings["words"]["no_game"])


class NoGame(web.RequestHandler):
    """Any other address."""

    def prepare(self) -> None:
        _refuse(self)


class Page(TornadoVoilaHandler):  # type: ignore[misc]
    """A participant's game. A chat app's preview runs no script, so it gets only the doorway."""

    async def get(self, secret: str) -> None:
        if not self.settings["cohort"].read().code_for(secret):  # they may have just withdrawn
            return _refuse(self)
        self.set_header("Referrer-Policy", "no-referrer")
        if self.request.query != "play":
            return self.write(doorway(self.settings["words"]))  # type: ignore[no-any-return]
        self.request.arguments.clear()
        await super().get()


class Server(Voila):  # type: ignore[misc]
    """It reads none of the user's Voilà settings, which could open more."""

    config_file_paths: list[str] = []
    cohort: Cohort
    listener: socket.socket

    def init_settings(self) -> dict[str, Any]:
        settings = super().init_settings()
        self.kernel_spec_manager.kernel_dirs = []  # so that the kernel is this same Python
        self.kernel_manager.allowed_message_types = MESSAGES
        self.template_paths.insert(0, str(files("santoto.serve")))
        words = Words(self.cohort.plan.language)
        ours = {"cohort": self.cohort, "words": words, "default_handler_class": NoGame}
        # Jupyter's own error pages need files that are not served, and fail with a traceback.
        errors = jinja2.DictLoader({"error.html": "{{ status_code }} {{ status_message }}"})
        ours["jinja2_env"] = jinja2.Environment(loader=errors, autoescape=True)
        # A proxy may change the host's name. What admits a page is its kernel's id, not a cookie.
        return {**settings, **ours, "allow_origin": "*"}

    def init_handlers(self) -> list[Any]:
        *others, (_, _, options) = super().init_handlers()
        page = (f"/play/({SECRET})", Page, options)
        return [*(route for route in others if route[0].startswith(ROUTES)), page]

    def listen(self) -> None:
        self.listener.setblocking(False)
        httpserver.HTTPServer(self.app).add_socket(self.listener)
        self.ioloop = ioloop.IOLoop.current()
        try:
            with suppress(KeyboardInterrupt):
                self.ioloop.start()
        finally:
            self.stop()


def serve(cohort: Cohort, listener: socket.socket) -> None:
    """Answer on this socket until interrupted."""
    logging.getLogger("tornado").setLevel(logging.ERROR)  # or each page brings harmless warnings
    with tempfile.TemporaryDirectory() as folder:
        cell = nbformat.v4.new_code_cell(CELL.format(store=str(cohort.store), name=cohort.name))
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        about = {"kernelspec": kernel, "title": Words(cohort.plan.language)["fair"]}
        notebook = nbformat.v4.new_notebook(cells=[cell], metadata=about)
        nbformat.write(notebook, path := Path(folder, "santoto.ipynb"))
        settings = {
            "VoilaConfiguration": {
                "multi_kernel_manager_class": Kernels,
                "allow_template_override": "NO",
                "allow_theme_override": "NO",
                "extension_allowlist": EXTENSIONS,
            },
            "MappingKernelManager": {"cull_idle_timeout": LOADING_SECONDS, "cull_interval": 60},
        }
        server = Server(config=Config(settings), log_level="ERROR", root_dir=folder)
        server.cohort, server.listener = cohort, listener
        server.initialize([str(path)])
        server.start()
