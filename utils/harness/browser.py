"""Drives headless Chromium, on pages that this process serves on loopback."""

import contextlib
import fcntl
import functools
import json
import os
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import IO, Any


class Handler(SimpleHTTPRequestHandler):
    is_isolated = False

    def end_headers(self) -> None:
        if self.is_isolated:
            self.send_header("Cross-Origin-Opener-Policy", "same-origin")
            self.send_header("Cross-Origin-Embedder-Policy", "require-corp")
        super().end_headers()


@contextlib.contextmanager
def serve(folder: Path, *, isolated: bool) -> Iterator[str]:
    """Gives the folder's URL. Only `isolated` pages may share memory with workers."""
    handler = type("Handler", (Handler,), {"is_isolated": isolated})
    make = functools.partial(handler, directory=folder)
    with ThreadingHTTPServer(("127.0.0.1", 0), make) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


class Page:
    """One tab, through the DevTools protocol, whose messages end with a zero byte."""

    def __init__(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        self.requests, self.replies = requests, replies
        self.session: dict[str, str] = {}
        self.events: list[dict[str, Any]] = []
        target = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", flatten=True, **target)
        self.send("Page.enable")

    def receive(self) -> dict[str, Any]:
        data = bytearray()
        while (byte := self.replies.read(1)) != b"\0":
            if not byte:
                raise EOFError("the browser has ended")
            data += byte
        message: dict[str, Any] = json.loads(data)
        return message

    def send(self, method: str, **parameters: object) -> Any:
        request = {"id": 1, "method": method, "params": parameters, **self.session}
        self.requests.write(json.dumps(request).encode() + b"\0")
        while "id" not in (reply := self.receive()):
            self.events.append(reply)
        if "error" in reply:
            raise RuntimeError(reply["error"])
        return reply["result"]

    def visit(self, url: str) -> None:
        self.events.clear()
        self.send("Page.navigate", url=url)
        while not any(e["method"] == "Page.loadEventFired" for e in self.events):
            self.events.append(self.receive())

    def evaluate(self, expression: str) -> Any:
        reply = self.send(
            "Runtime.evaluate",
            expression=expression,
            awaitPromise=True,
            returnByValue=True,
        )
        if "exceptionDetails" in reply:
            raise RuntimeError(reply["result"].get("description", reply))
        return reply["result"].get("value")


@contextlib.contextmanager
def open_page() -> Iterator[Page]:
    (their_input, requests), (replies, their_output) = os.pipe(), os.pipe()

    def connect() -> None:
        ends = [
            fcntl.fcntl(end, fcntl.F_DUPFD, 10) for end in (their_input, their_output)
        ]
        for number, end in enumerate(ends, 3):
            os.dup2(end, number)

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = ["chromium", "--headless", "--remote-debugging-pipe", "--disable-gpu"]
        command += [f"--user-data-dir={profile}", "--window-size=640,640"]
        # It must reach nothing but our server. As root, it has no sandbox.
        command += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        command += ["--no-proxy-server", "--no-sandbox", "--disable-dev-shm-usage"]
        browser = subprocess.Popen(
            command, preexec_fn=connect, close_fds=False, stderr=subprocess.DEVNULL
        )
        os.close(their_input)
        os.close(their_output)
        with browser, open(requests, "wb", 0) as writer, open(replies, "rb") as reader:
            try:
                yield Page(writer, reader)
            finally:
                browser.terminate()
