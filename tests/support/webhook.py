"""A webhook on loopback, which a test can make refuse or hang like `MailServer`."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Webhook(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"json://127.0.0.1:{self.server_port}/example-secret"
        self.mood = "working"  # or "refusing", or "hanging"
        self.turned_away = threading.Event()
        self.received = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.mood = "refusing"
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that has given up is no error."""

    @property
    def texts(self):
        return [post["message"] for post in self.received]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        post = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        works = self.server.mood == "working"
        if works:
            self.server.received.append(post)
        else:
            self.server.turned_away.set()
        while not works and self.server.mood == "hanging":
            time.sleep(0.05)
        self.send_response(200 if works else 500)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *arguments):
        pass
