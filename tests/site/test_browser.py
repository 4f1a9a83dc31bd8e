"""In a real browser, at a phone's width and a desktop's, no formula, table or code is cut off."""

import json
import os
import queue
import shutil
import signal
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

SITE = Path(__file__).parents[2] / "_docs"
WIDTHS = [390, 1280]
PATIENCE = 900  # seconds
CUT_OFF = '<main><table style="display: block; overflow: auto"><td nowrap>' + "wide " * 999 + "</table></main>"

pytestmark = pytest.mark.skipif(not SITE.exists(), reason="`make docs` builds the site, and then runs these")


class Handler(SimpleHTTPRequestHandler):
    """Serves the site, the measuring page and its job, and one page that is cut off on purpose."""

    def do_GET(self):
        pages = sorted(f"/{path.relative_to(SITE).as_posix()}" for path in SITE.rglob("*.html"))
        extras = {
            "/measure": Path(__file__).with_name("measure.html").read_text(encoding="utf-8"),
            "/job": json.dumps({"pages": ["/cut-off", *pages], "widths": WIDTHS}),
            "/cut-off": CUT_OFF,
        }
        if self.path not in extras:
            return super().do_GET()
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(extras[self.path].encode())

    def do_POST(self):
        if self.path == "/job":
            self.server.results.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass


# Each browser's proxy is the test's own server, so that its calls home never leave the machine.
def chromium(program, profile, port):
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += [f"--user-data-dir={profile}", f"--proxy-server=127.0.0.1:{port}", "--remote-debugging-port=0"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    return [program, *flags]


def firefox(program, profile, port):
    preferences = {"network.proxy.type": 1, "network.dns.disablePrefetch": True, "network.trr.mode": 5}
    for scheme in ("http", "ssl"):
        preferences |= {f"network.proxy.{scheme}": "127.0.0.1", f"network.proxy.{scheme}_port": port}
    preferences |= {"network.proxy.allow_bypass": False, "network.proxy.failover_direct": False}
    preferences |= {"network.connectivity-service.enabled": False, "network.captive-portal-service.enabled": False}
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in preferences.items()]
    (profile / "user.js").write_text("\n".join(lines))
    return [program, "--headless", "--no-remote", "--profile", profile]


BROWSERS = {chromium: ["chromium", "google-chrome"], firefox: ["firefox-esr", "firefox"]}


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=SITE)) as server:
        server.results = queue.Queue()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("browser", BROWSERS)
def test_nothing_is_cut_off(browser, server, tmp_path):
    program = next(filter(None, map(shutil.which, BROWSERS[browser])), None)
    if program is None:
        pytest.skip(f"{browser.__name__} is not installed")
    command = [*browser(program, tmp_path, server.server_port), f"http://127.0.0.1:{server.server_port}/measure"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            result = server.results.get(timeout=PATIENCE)
        finally:
            os.killpg(process.pid, signal.SIGKILL)

    planted = [fault for fault in result["faults"] if fault.startswith("/cut-off")]
    assert len(planted) == len(WIDTHS) and result["measured"] > 500
    assert "\n".join(fault for fault in result["faults"] if fault not in planted) == ""
