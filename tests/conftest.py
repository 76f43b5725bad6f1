import io
import os
import shutil
import socket
import subprocess
import sys
from types import SimpleNamespace

import pytest


@pytest.fixture(autouse=True)
def throwaway_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("QUERYLIFT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def real_llm():
    spec, url = os.environ.get("QUERYLIFT_TEST_LLM"), os.environ.get("QUERYLIFT_TEST_LLM_URL")
    if not (spec and url):
        pytest.skip("needs an LLM server: run scripts/local-llm, and set QUERYLIFT_TEST_LLM and QUERYLIFT_TEST_LLM_URL")
    return spec, url


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    """Runs the real command in this process and in an empty folder: `cli("rewrite", "hi").out`, `.err` or `.code`."""
    from querylift.cli import main

    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "argv", ["querylift", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with pytest.raises(SystemExit) as exit:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=exit.value.code, out=out, err=err)

    return run


class Redis:
    def __init__(self, folder):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url, self.folder = f"redis://127.0.0.1:{self.port}/0", folder

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True)
        assert any("Ready to accept" in line for line in self.process.stdout)

    def stop(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture
def redis(tmp_path):
    pytest.importorskip("redis")
    if not shutil.which("redis-server"):
        pytest.skip("needs redis-server")
    server = Redis(tmp_path)
    server.start()
    yield server
    server.stop()


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium under selenium. `browser.get_log("browser")` has the page's errors since the last call."""
    webdriver = pytest.importorskip("selenium.webdriver")
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in ("headless=new", "no-sandbox", "disable-gpu", "disable-dev-shm-usage", "window-size=1360,1000"):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser
