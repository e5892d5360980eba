"""`santoto serve`: Voilà, cut down to one page that only a participant's link opens."""

from __future__ import annotations

import argparse
import ipaddress
import logging
import socket
import tempfile
import warnings
from contextlib import suppress
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import Any

import jinja2
import nbformat
from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager
from tornado import httpserver, ioloop, web
from traitlets.config import Config

from santoto.arguments import checked_seed
from santoto.files import read_text
from santoto.harness.jobs import parse_seeds
from santoto.stand.runs.cohort import SECRET, Cohort, Plan
from santoto.stand.runs.conditions import conditions
from santoto.types import Json
from santoto.views.play import doorway
from santoto.views.templating import Words

try:
    from voila.app import Voila
    from voila.tornado.handler import TornadoVoilaHandler
except ImportError as error:
    raise ImportError('This command needs Voilà: pip install "voila>=0.5.13,<0.6"') from error

MOST_DAYS = 100
MAX_CONSENT_BYTES = 100_000
# Voilà tells a kernel the path of its page as SCRIPT_NAME. `__stderr__` is the server's terminal.
CELL = """\
import logging, os, sys
from santoto.stand.runs.cohort import Cohort
from santoto.widgets.play import Participant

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


def main(args: argparse.Namespace) -> int:
    """Print the links, and serve them until interrupted."""
    cohort, chosen = Cohort(args.store, args.name), _chosen(args)
    last = cohort.read().plan if cohort.has_begun else Plan.model_construct(rules={}, seeds=[])
    host = last.host if args.host is None else args.host
    port = last.port if args.port is None else args.port
    if not 0 <= port < 2**16:
        raise ValueError(f"A port is from 0 to 65535, not {port}.")
    with socket.create_server((host, port)) as listener, tempfile.TemporaryDirectory() as folder:
        bound, port = listener.getsockname()
        cohort.prepare(args.participants, host=host, port=port, **chosen)
        address = ipaddress.ip_address(bound)
        if not cohort.plan.consent:
            warnings.warn("nobody is asked for consent; see --consent", stacklevel=1)
        if not address.is_loopback:
            warnings.warn("other machines can connect, and HTTP is not encrypted", stacklevel=1)
        host = socket.gethostname() if address.is_unspecified else host
        for code, secret in cohort.plan.working_links.items():
            print(f"{code}  http://{host}:{port}/play/{secret}")
        print(f"Games are saved in {args.store}. Ctrl+C stops, and loses nothing.", flush=True)
        logging.getLogger("tornado").setLevel(logging.ERROR)  # or each page brings idle warnings
        Server(cohort, listener, folder).start()
    return 0


def _chosen(args: argparse.Namespace) -> Json:
    """The settings that were given. A cohort that has begun remembers the others."""
    chosen: Json = {"language": args.language} if args.language else {}
    if args.rules is not None:
        (condition,) = conditions(args.rules)
        chosen |= {"rules": condition.rules.model_dump(mode="json"), **condition.rules_names}
    if args.seeds is not None:
        seeds = list(islice(parse_seeds(args.seeds), MOST_DAYS + 1))
        if len(seeds) > MOST_DAYS:
            raise ValueError(f"A participant plays at most {MOST_DAYS} days.")
        chosen["seeds"] = list(dict.fromkeys(seeds))
    if args.practice is not None:
        chosen["practice"] = checked_seed(args.practice)
    if args.consent is not None:
        chosen["consent"] = read_text(args.consent, MAX_CONSENT_BYTES).strip()
        if not chosen["consent"] or "\0" in chosen["consent"]:
            raise ValueError(f"{args.consent} holds no plain text. Save the consent as .txt.")
    return chosen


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


class NoGame(web.RequestHandler):
    """Any address that is not a working link."""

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


def _refuse(handler: web.RequestHandler) -> None:
    handler.set_status(404)
    handler.set_header("Content-Type", "text/plain; charset=utf-8")
    handler.finish(handler.settings["words"]["no_game"])


class Server(Voila):  # type: ignore[misc]
    """It answers on `listener`, and keeps the page's notebook in `folder`."""

    config_file_paths: list[str] = []  # the user's own settings for Voilà could open more

    def __init__(self, cohort: Cohort, listener: socket.socket, folder: str) -> None:
        config = Config()
        config.VoilaConfiguration.multi_kernel_manager_class = Kernels
        config.VoilaConfiguration.allow_template_override = "NO"
        config.VoilaConfiguration.allow_theme_override = "NO"
        config.VoilaConfiguration.extension_allowlist = EXTENSIONS
        config.MappingKernelManager.cull_idle_timeout = LOADING_SECONDS
        config.MappingKernelManager.cull_interval = 60
        super().__init__(config=config, log_level="ERROR", root_dir=folder)
        self._cohort, self._listener, self._words = cohort, listener, Words(cohort.plan.language)
        cell = nbformat.v4.new_code_cell(CELL.format(store=str(cohort.store), name=cohort.name))
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        about = {"kernelspec": kernel, "title": self._words["fair"]}
        path = Path(folder, "santoto.ipynb")
        nbformat.write(nbformat.v4.new_notebook(cells=[cell], metadata=about), path)
        self.initialize([str(path)])

    def init_settings(self) -> dict[str, Any]:
        settings = super().init_settings()
        self.kernel_spec_manager.kernel_dirs = []  # so that the kernel is this same Python
        self.kernel_manager.allowed_message_types = MESSAGES
        self.template_paths.insert(0, str(files("santoto.views") / "templates" / "served"))
        ours = {"cohort": self._cohort, "words": self._words, "default_handler_class": NoGame}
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
        self._listener.setblocking(False)
        httpserver.HTTPServer(self.app).add_socket(self._listener)
        self.ioloop = ioloop.IOLoop.current()
        try:
            with suppress(KeyboardInterrupt):
                self.ioloop.start()
        finally:
            self.stop()
