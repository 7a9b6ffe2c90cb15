"""A small server on loopback with Hindsight's routes, errors and traps. It ranks by shared words."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from tests.hindsight.real_server import KEY


def words(text):
    return set(re.findall(r"\w+", text.lower()))


class StandIn:
    def __init__(self, port):
        self.banks, self.requests, self.port = {}, [], port
        self.fault = lambda method, path, body: None
        """May return the status and answer to give in place of the real ones."""
        self.rank = lambda query, document: len(words(query) & words(document["text"]))
        self.start()

    def start(self):
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def reply(self):
                body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
                stand_in.requests.append((self.command, self.path, body))
                asked = self.command, self.path, body
                status, answer = stand_in.fault(*asked) or stand_in.answer(*asked, self.headers.get("Authorization"))
                data = answer.encode() if isinstance(answer, str) else json.dumps(answer).encode()
                self.send_response(status)
                self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                self.wfile.write(data)

            do_GET = do_PUT = do_POST = do_DELETE = reply

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def kill(self):
        self._server.shutdown()
        self._server.server_close()

    def answer(self, method, address, body, authorization=f"Bearer {KEY}"):
        path, query = urlsplit(address).path, parse_qs(urlsplit(address).query)
        if path in ("/health", "/version"):
            return 200, {"status": "healthy", "api_version": "1.1.0"}
        if authorization != f"Bearer {KEY}":
            return 401, {"detail": "Authentication failed: Invalid API key"}
        if path == "/v1/default/banks":
            return 200, {"banks": list(self.banks)}
        name, *rest = map(unquote, path.removeprefix("/v1/default/banks/").split("/"))
        match method, rest:
            case "PUT", []:
                self.banks.setdefault(name, {})
            case "DELETE", []:
                self.banks.pop(name, None)
            case "POST", ["memories"]:
                return self._retain(self.banks.setdefault(name, {}), body["items"])
            case "DELETE", ["documents", document]:
                if not self.banks.get(name, {}).pop(document, None):
                    return 404, {"detail": "Document not found"}
            case _ if name not in self.banks:
                return 404, {"detail": f"Bank '{name}' not found"}
            case "GET", ["documents"]:
                start, latest = int(query["offset"][0]), list(reversed(self.banks[name].values()))
                return 200, {"items": latest[start : start + int(query["limit"][0])], "total": len(latest)}
            case "POST", ["memories", "recall"]:
                return self._recall(self.banks[name], body)
            case _:
                return 404, {"detail": "Not Found"}
        return 200, {"success": True}

    def _retain(self, bank, items):
        for item in items:
            if not item["content"] or not all(isinstance(value, str) for value in item.get("metadata", {}).values()):
                return 422, {"detail": [{"loc": ["body", "items"], "msg": "Input should be a valid string"}]}
        for item in items:
            text, old = re.sub("[\0\a\f\x1b\x7f]", "", item["content"]), bank.pop(item["document_id"], {})
            bank[item["document_id"]] = {
                "id": item["document_id"],
                "text": text,
                "content_hash": hashlib.sha256(text.encode()).hexdigest(),
                "mentioned_at": old["mentioned_at"] if old.get("text") == text else item.get("timestamp"),
                "tags": item.get("tags", []),
                "document_metadata": item.get("metadata", {}),
            }
        return 200, {"success": True}

    def _recall(self, bank, body):
        if not words(body["query"]):
            return 422, {"detail": [{"loc": ["body", "query"], "msg": "query must contain at least one word"}]}
        loose, results = body.get("tags_match") != "any_strict", []
        for each in sorted(bank.values(), key=lambda each: -self.rank(body["query"], each)):
            tagged = not body.get("tags") or set(body["tags"]) & set(each["tags"]) or (loose and not each["tags"])
            if tagged and self.rank(body["query"], each):
                hit = {**each, "document_id": each["id"], "metadata": each["document_metadata"]}
                results += [{**hit, "text": each["text"][at : at + 3000]} for at in range(0, len(each["text"]), 3000)]
        return 200, {"results": results}
