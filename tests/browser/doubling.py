"""A proxy before one site that sends every POST twice at the same moment, and compares."""

import http.client
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

_OWN_HEADERS = ("connection", "content-length", "date", "transfer-encoding", "x-request-id")


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply(*self.forward(None))

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        with ThreadPoolExecutor() as pool:
            first, second = pool.map(self.forward, [body, body])
        path = urlsplit(self.path).path
        self.server.posted.add(path)
        if first != second or second[0] >= 400:
            self.server.faults.append(f"{path} answered {first[:2]}, and {second[:2]}")
        self.reply(*second)

    def forward(self, body):
        address = urlsplit(self.path)
        if address.netloc != self.server.host:
            return 200, [("content-type", "text/plain")], b"Another site"
        with closing(http.client.HTTPConnection(address.netloc, timeout=60)) as connection:
            path = address._replace(scheme="", netloc="").geturl()
            connection.request(self.command, path, body, dict(self.headers))
            answer = connection.getresponse()
            headers = [one for one in answer.getheaders() if one[0].lower() not in _OWN_HEADERS]
            return answer.status, sorted(headers), answer.read()

    def reply(self, status, headers, body):
        self.send_response(status)
        for name, value in [*headers, ("Content-Length", len(body))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def doubling_proxy(site):
    """Its `posted` holds the paths that forms went to, and `faults` those that were answered
    badly or in two ways. It passes nothing on to any other address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as proxy:
        proxy.host, proxy.posted, proxy.faults = urlsplit(site.url).netloc, set(), []
        proxy.url = f"http://127.0.0.1:{proxy.server_port}"
        threading.Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
