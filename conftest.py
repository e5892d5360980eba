import os
from pathlib import Path

import certifi
import pytest
from hypothesis import settings

os.environ["MPLBACKEND"] = "Agg"
settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).parent
DATA = ROOT / "tests" / "data"


def shared(name):
    folder = ROOT.parent / "shared" / name
    if not folder.is_dir():
        pytest.skip(f"../shared/{name} is absent: other people's data, which we may not ship")
    return folder


@pytest.fixture
def published():
    return shared("published")


@pytest.fixture
def scores():
    return shared("scores")


@pytest.fixture(scope="session", autouse=True)
def one_certificate(tmp_path_factory):
    """Every SDK client parses all the trusted certificates, which is slow. No test uses TLS."""
    first, end, _ = certifi.contents().partition("-----END CERTIFICATE-----\n")
    path = tmp_path_factory.mktemp("tls") / "one.pem"
    path.write_text(first + end, "ascii")
    os.environ["SSL_CERT_FILE"] = str(path)


@pytest.fixture(autouse=True)
def clean_surroundings(tmp_path, monkeypatch):
    """No test sees a real key, a real .env or a real store."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_BASE_URL", "_AUTH_TOKEN")):
            monkeypatch.delenv(name)


def need_chromium():
    from tests.lab import chromium

    if not chromium():
        if os.environ.get("SANTOTO_REQUIRE_BROWSER"):
            pytest.fail("no Chromium on PATH")
        pytest.skip("browser tests need Chromium on PATH, or its path in CHROMIUM")


@pytest.fixture
def browser():
    from tests.lab import launched

    need_chromium()
    with launched() as chromium:
        yield chromium


@pytest.fixture(scope="module")  # Playwright holds the event loop until it stops
def shared_lab():
    from tests.lab import Lab

    need_chromium()
    with Lab() as lab:
        yield lab


@pytest.fixture
def lab(shared_lab):
    """JupyterLab, which must log no error and fetch nothing from elsewhere."""
    yield shared_lab
    assert shared_lab.logged() == []
    assert shared_lab.outside == []


@pytest.fixture
def providers(monkeypatch):
    from tests.providers import Providers

    monkeypatch.setattr("santoto.models.faults.FIRST_WAIT", 0.002)
    monkeypatch.setattr("santoto.models.faults.LONGEST_WAIT", 0.02)
    with Providers() as servers:
        yield servers
    assert servers.rejections == []
