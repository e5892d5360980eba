"""Voilà, cut down to one page that only a participant's link opens."""

from __future__ import annotations

import logging
import socket
import tempfile
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import nbformat
from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager
from tornado import httpserver, ioloop, web
from traitlets.config import Config

from santoto.stand.runs.cohort import Cohort
from santoto.views.phrases import Words
from santoto.views.play import disconnection_notice

try:
    from voila.app import Voila
    from voila.tornado.handler import TornadoVoilaHandler
except ImportError as error:
    raise ImportError('This command needs Voilà: pip install "santoto[serve]"') from error

# Voilà tells a kernel the path of its page as SCRIPT_NAME.
CELL = """\
import os
from santoto.stand.runs.cohort import Cohort
from santoto.widgets.participant import Participant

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
EXTENSIONS = ["@voila-dashboards/widgets-manager8", "@jupyter-widgets/jupyterlab-manager"]
IDLE_SECONDS = 1800  # after which a kernel whose page has gone is stopped


class Kernels(AsyncMappingKernelManager):
    """One for each link, so that reloading cannot fill the memory."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._by_link: dict[str, str] = {}

    async def start_kernel(self, **options: Any) -> str:  # type: ignore[override]
        # The kernel would warn, on each page, that its connection on loopback is not encrypted.
        options["extra_arguments"] = ["--IPKernelApp.log_level=ERROR"]
        new: str = await super().start_kernel(**options)
        link = options["env"]["SCRIPT_NAME"].rpartition("/")[2]
        old, self._by_link[link] = self._by_link.get(link), new
        if old and old in self:
            with suppress(web.HTTPError):  # its page may have just stopped it
                await self.shutdown_kernel(old, now=True)
        return new


class NoGame(web.RequestHandler):
    """Any other address."""

    def prepare(self) -> None:
        self.set_status(404)
        self.set_header("Content-Type", "text/plain; charset=utf-8")
        self.finish(self.settings["words"]["no_game"])


class Page(TornadoVoilaHandler):  # type: ignore[misc]
    """A participant's game."""

    async def get(self, path: str | None = None) -> None:
        self.request.arguments.clear()  # which could name a template or a theme
        self.set_header("Referrer-Policy", "no-referrer")
        await super().get()
        self.write(disconnection_notice(self.settings["words"]))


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
        return {**settings, "words": words, "default_handler_class": NoGame}

    def init_handlers(self) -> list[Any]:
        *others, (_, _, options) = super().init_handlers()
        pages = [(f"/play/{secret}", Page, options) for secret in self.cohort.plan.links.values()]
        return [*(route for route in others if route[0].startswith(ROUTES)), *pages]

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
        notebook = nbformat.v4.new_notebook(cells=[cell], metadata={"kernelspec": kernel})
        nbformat.write(notebook, path := Path(folder, "santoto.ipynb"))
        settings = {
            "VoilaConfiguration": {
                "multi_kernel_manager_class": Kernels,
                "allow_template_override": "NO",
                "allow_theme_override": "NO",
                "extension_allowlist": EXTENSIONS,
            },
            "MappingKernelManager": {"cull_idle_timeout": IDLE_SECONDS},
        }
        server = Server(config=Config(settings), log_level="ERROR", root_dir=folder)
        server.cohort, server.listener = cohort, listener
        server.initialize([str(path)])
        server.start()
