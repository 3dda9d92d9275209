"""Example needs, and a judge that answers as a test tells it to."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from django.apps import apps

LEARNER = (
    "A piano teacher for my young son Quillon, at our home in Cardiff.",
    "We pay 30 pounds for each weekly piano lesson.",
)
TEACHER = (
    "Young piano pupils in Cardiff, at 28 pounds a lesson.",
    "Piano teacher trained at Zephyrine College; I come to your home.",
)
SAILOR = (
    "Two deckhands for an Atlantic crossing on the yacht Marzipan.",
    "A bunk and all meals aboard a forty-foot sailing boat.",
)
YES = {"why_match": "One teaches what the other wants to learn.", "match": True, "confidence": 0.9}
NO = {"why_match": "They live far apart.", "match": False, "confidence": 0.9}


def variant(need, number):
    return f"{need[0]} Note {number}.", need[1]


def accept(person, match_id):
    return person.ok("POST", f"/api/matches/{match_id}/accept")


def decline(person, match_id, **body):
    return person.ok("POST", f"/api/matches/{match_id}/decline", **body)


def proposal_ids(person):
    return [proposal["match_id"] for proposal in person.poll()["proposals"]]


def everything_stored():
    """Every row of every table, as text."""
    return repr([list(model.objects.values()) for model in apps.get_models()])


def completion(content):
    text = content if isinstance(content, str) else json.dumps(content)
    return 200, json.dumps({"choices": [{"message": {"content": text}}]}).encode()


class MockJudge(ThreadingHTTPServer):
    """An OpenAI-compatible endpoint on loopback. `answer` gives status, body and any headers."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _JudgeHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.answer = lambda question: completion(YES)
        self.seconds_a_byte = 0
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, request, client_address):
        """A client that has given up is no error."""

    def close(self):
        self.shutdown()
        self.server_close()


class _JudgeHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        question = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, question))
        status, body, *headers = self.server.answer(question)
        self.send_response(status)
        for name, value in headers:
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        while body and self.server.seconds_a_byte:
            self.wfile.write(body[:1])
            body = body[1:]
            time.sleep(self.server.seconds_a_byte)
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
