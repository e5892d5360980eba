"""One HTTP and one gRPC server on loopback, with a shared script and log."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc
from xai_sdk.proto import chat_pb2_grpc

import santoto as st
from tests.providers.grok import Grok
from tests.providers.protocols import protocol_for
from tests.providers.script import KEY, MODELS, Failure, Refusal, Rejected, shopkeeper

ERRORS = {
    "overloaded": (503, {"message": "Try again"}),
    "rate": (429, {"message": "You exceeded your current quota of requests per minute"}),
    "key": (401, {"message": f"Incorrect API key provided: {KEY}"}),
    "unreadable": (500, {"message": "Failed to parse input at pos 0"}),
    "gateway": (502, {"message": "Failed to parse upstream response"}),
    "no access": (403, {"message": "No access to that model", "code": "model_not_found"}),
    "rejected": (400, {"message": "Invalid request"}),
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError, json.JSONDecodeError):  # tests kill clients
            super().handle()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        protocol, providers = protocol_for(self.path.partition("?")[0]), self.server.providers
        key = self.headers.get("authorization") or self.headers.get("x-goog-api-key")
        seen, answer = providers.answer(key, lambda: protocol.read(self.path, self.headers, body))
        if not isinstance(answer, Failure):
            self.respond(200, json.dumps(providers.bill(seen, protocol.write(seen, answer))))
        elif answer.kind == "dropped":
            self.close_connection = True
        elif answer.kind in ("html", "broken"):
            self.respond(200, {"html": "<html>Sign in</html>", "broken": '{"id": "'}[answer.kind])
        elif isinstance(answer, Refusal):
            self.respond(answer.status, json.dumps({"error": answer.error}), answer.retry_after)
        else:
            status, error = (ERRORS | protocol.errors)[answer.kind]
            self.respond(status, json.dumps({"error": error}), answer.retry_after)

    def respond(self, status, text, retry_after=0):
        self.send_response(status)
        self.send_header("content-type", "text/html" if text[0] == "<" else "application/json")
        self.send_header("content-length", str(len(text)))
        if retry_after:
            self.send_header("retry-after", str(retry_after))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128
    block_on_close = False


class Providers:
    """`script` answers the next requests, `brain` the rest. `requests` logs the valid ones."""

    def __init__(self, latency=0):
        self.latency = latency
        self.brain, self.script = shopkeeper, []
        self.requests, self.rejections = [], []
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()
        self.http = Server(("127.0.0.1", 0), Handler)
        self.http.providers = self
        threading.Thread(target=self.http.serve_forever, args=(0.02,), daemon=True).start()
        self.grpc = grpc.server(ThreadPoolExecutor(40))
        chat_pb2_grpc.add_ChatServicer_to_server(Grok(self), self.grpc)
        grpc_port = self.grpc.add_insecure_port("127.0.0.1:0")
        self.grpc.start()
        root = f"http://127.0.0.1:{self.http.server_port}"
        self.urls = {"openai": f"{root}/v1", "local": f"{root}/v1", "anthropic": root}
        self.urls |= {"gemini": root, "xai": f"127.0.0.1:{grpc_port}"}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.http.shutdown()
        self.http.server_close()
        self.grpc.stop(0)

    def model(self, name, **settings):
        name = MODELS.get(name, name)
        defaults = {"api_key": KEY, "base_url": self.urls[name.split("/")[0]]}
        return st.Model(name, **defaults | settings)

    @property
    def environment(self):
        urls = {f"{name.upper()}_BASE_URL": url for name, url in self.urls.items()}
        return urls | {f"{name.upper()}_API_KEY": KEY for name in self.urls}

    def bill(self, transcript, response):
        return response

    def answer(self, key, read):
        if KEY not in (key or ""):
            return None, Failure("key")
        try:
            seen = read()
            seen.check()
        except (Rejected, LookupError, ValueError) as error:
            self.rejections.append(repr(error))
            return None, Failure("rejected")
        with self.lock:
            seen.time = time.monotonic()
            self.requests.append(seen)
            answer = self.script.pop(0) if self.script else None
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        time.sleep(self.latency)
        answer = answer or self.brain(seen)
        with self.lock:
            self.in_flight -= 1
        return seen, answer
