"""A real Label Studio on loopback, and a proxy that records what it sends to its backend."""

import json
import os
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from service import eventually, httpx

_API_TOKEN = "only-for-this-test"
_SETTINGS = {
    # No telemetry and no check for updates.
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "FEATURE_FLAGS_OFFLINE": "true",
    # The backend is on this machine.
    "ML_BLOCK_LOCAL_IP": "false",
    "SSRF_PROTECTION_ENABLED": "false",
}


@contextmanager
def label_studio(program, home):
    """A client of a new Label Studio, which keeps all its files in `home`."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [program, "start", "--no-browser", "--internal-host=127.0.0.1", f"--port={port}"]
    command += ["--username=test@example.org", f"--password={_API_TOKEN}"]
    command += [f"--user-token={_API_TOKEN}", "--enable-legacy-api-token"]
    environment = _SETTINGS | {"HOME": str(home), "PATH": os.environ["PATH"]}
    with (
        subprocess.Popen(command, cwd=home, env=environment) as process,
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}",
            headers={"authorization": f"Token {_API_TOKEN}"},
            event_hooks={"response": [_check]},
            timeout=100,
            trust_env=False,
        ) as client,
    ):

        def is_ready():
            assert process.poll() is None
            with suppress(httpx.ConnectError):
                return client.get("/health")

        try:
            eventually(is_ready)
            yield client
        finally:
            process.kill()


def _check(reply):
    assert reply.is_success, reply.read()


@contextmanager
def recording_proxy(backend_url):
    """The proxy's port, and the list that it adds each request to, with its reply."""
    exchanges = []

    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            content = self.rfile.read(int(self.headers.get("content-length", 0)))
            headers = {k: v for k, v in self.headers.items() if k not in ("Host", "Content-Length")}
            url = backend_url + self.path
            reply = httpx.request(
                self.command, url, headers=headers, content=content, trust_env=False
            )
            request = {"method": self.command, "url": self.path, "headers": headers}
            request["json"] = json.loads(content or "null")
            exchanges.append(
                {"request": request, "status": reply.status_code, "reply": reply.json()}
            )
            self.send_response_only(reply.status_code)
            self.send_header("content-type", reply.headers["content-type"])
            self.end_headers()
            self.wfile.write(reply.content)

        do_GET = do_POST = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port, exchanges
        finally:
            server.shutdown()
