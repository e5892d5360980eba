"""A real JupyterLab on loopback, in a real Chromium."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

import nbformat
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
    "docmanager-extension/plugin": {"autosave": False},
}
KERNEL = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"


def chromium():
    names = ("chromium", "chromium-browser", "google-chrome", "chrome")
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)


@contextmanager
def launched():
    flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium(), args=flags)


IS_IN_VIEW = """part => {
    const box = part.getBoundingClientRect(), x = box.left + box.width / 2;
    return [box.top + 2, box.bottom - 2].every(y => part.contains(document.elementFromPoint(x, y)));
}"""


def assert_in_view(locator):
    """All of each part is on the screen: not scrolled away, cut off or covered."""
    expect(locator.first).to_be_visible()
    for part in locator.all():
        part.page.wait_for_function(IS_IN_VIEW, arg=part.element_handle(), timeout=5_000)


def picture(page, name):
    """Keep a screenshot, for a person to look at, if SANTOTO_PICTURES names a folder."""
    if folder := os.environ.get("SANTOTO_PICTURES"):
        page.screenshot(path=Path(folder, f"{name}.png"))


class Lab(ExitStack):
    """Serves a temporary folder, `root`. `outside` lists requests that left the server."""

    def __init__(self, width=1366, height=768):
        super().__init__()
        home = Path(self.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        self.root, self.token, self.outside = home / "root", secrets.token_hex(), []
        self.root.mkdir()
        for name, settings in SETTINGS.items():
            path = home / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(settings), "utf-8")
        self._serve(home)
        browser = self.enter_context(launched())
        self.page = browser.new_page(viewport={"width": width, "height": height})
        self.page.set_default_timeout(120_000)
        self.page.on("request", self._note_request)

    def _note_request(self, request):
        if not request.url.startswith((self.url, "data:", "blob:")):
            self.outside.append(request.url)

    def _serve(self, home):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        folders = {f"JUPYTER_{kind}_DIR": kind for kind in ("CONFIG", "DATA", "RUNTIME")}
        folders |= {"JUPYTERLAB_SETTINGS_DIR": "settings", "JUPYTERLAB_WORKSPACES_DIR": "spaces"}
        environment = os.environ | {name: str(home / folder) for name, folder in folders.items()}
        environment.pop("MPLBACKEND", None)
        flags = f"""--no-browser --ip=127.0.0.1 --port={port} --ServerApp.port_retries=0
            --IdentityProvider.token={self.token} --expose-app-in-browser
            --LabApp.extension_manager=readonly""".split()
        flags += ["--allow-root"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
        command = [sys.executable, "-m", "jupyterlab", *flags]
        server = subprocess.Popen(
            command, cwd=self.root, env=environment, stderr=subprocess.DEVNULL
        )
        self.callback(server.wait)
        self.callback(server.terminate)
        for _ in range(600):
            with suppress(OSError), urlopen(f"{self.url}/api/status?token={self.token}"):
                return
            time.sleep(0.2)
        raise TimeoutError("JupyterLab did not start")

    def command(self, name, arguments=None):
        self.page.evaluate(
            "([n, a]) => jupyterapp.commands.execute(n, a).then(() => 0)", [name, arguments or {}]
        )

    def wait_for_kernel(self):
        ready = f"{KERNEL}?.connectionStatus == 'connected' && {KERNEL}.status == 'idle'"
        self.page.wait_for_function(ready)

    def open(self, name):
        """Run a notebook of `root`, and return its widgets."""
        self.page.goto(f"{self.url}/lab/tree/{name}?reset&token={self.token}")
        self.wait_for_kernel()
        self.page.evaluate("jupyterapp.shell.collapseLeft()")
        return self.run_all()

    def run_all(self):
        self.command("notebook:run-all-cells")
        self.wait_for_kernel()
        return self.page.locator(".santoto:not(.santoto .santoto)")

    def run(self, code):
        """Run one cell in a new notebook, and return its widget."""
        name = f"{secrets.token_hex(4)}.ipynb"
        notebook = nbformat.v4.new_notebook(
            cells=[nbformat.v4.new_code_cell(f"import santoto as st\n{code}")]
        )
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.root / name)
        widget = self.open(name)
        expect(widget).to_be_visible()
        return widget

    def restart_kernel(self):
        self.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        self.wait_for_kernel()

    def logged(self):
        """The log console, where exceptions in callbacks go."""
        self.command("logconsole:open")
        console = self.page.locator(".jp-LogConsolePanel")
        expect(console).to_be_visible()
        return console.locator(".jp-OutputArea-output").all_inner_texts()
