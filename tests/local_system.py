"""A system under test, over real HTTP on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.reply(request)

    def do_GET(self):
        self.reply(self.path)

    def reply(self, request):
        result = self.server.system(request, self.headers)
        status, reply = result if isinstance(result, tuple) else (200, result)
        body = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(system):
    """The URL of a server whose `system(request, headers)` gives a reply, or (status, reply)."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.system = system
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/ask"
        finally:
            server.shutdown()
