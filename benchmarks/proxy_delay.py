"""The delay that the proxy adds to a stream's first chunk, and to each later one.

Usage: python benchmarks/proxy_delay.py
"""

import http.client
import json
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

CALLS, CHUNKS = 100, 10


class Upstream(BaseHTTPRequestHandler):
    """Each chunk says when it was sent."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for _ in range(CHUNKS):
            event = f"data: {time.perf_counter()}\n".encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(event), event))
            time.sleep(0.002)
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_: object) -> None:
        pass


def delays(port: int, body: bytes) -> tuple[float, float]:
    """Return the median time to the first chunk, and the median delay of later chunks, in milliseconds."""
    connection, first, later = http.client.HTTPConnection("127.0.0.1", port), [], []
    for _ in range(CALLS):
        start = time.perf_counter()
        connection.request("POST", "/v1/chat/completions", body)
        response = connection.getresponse()
        response.readline()
        first.append(time.perf_counter() - start)
        later += [time.perf_counter() - float(line[5:]) for line in response]
        time.sleep(0.02)
    return statistics.median(first) * 1000, statistics.median(later) * 1000


def main() -> None:
    upstream = ThreadingHTTPServer(("127.0.0.1", 0), Upstream)
    threading.Thread(target=upstream.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--upstream", f"http://127.0.0.1:{upstream.server_port}", "--port", "0"]
        command = [sys.executable, "-m", "ctxdbg", "proxy", *flags, "-o", str(Path(folder, "trace.jsonl"))]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as proxy:
            port = int(re.findall(r":(\d+) ", proxy.stderr.readline())[0])
            for kilobytes in (4, 100, 800):
                messages = [{"role": "user", "content": "word " * 200}] * kilobytes
                body = json.dumps({"model": "m", "stream": True, "messages": messages}).encode()
                direct, proxied = delays(upstream.server_port, body), delays(port, body)
                first, later = (
                    with_proxy - without_proxy
                    for with_proxy, without_proxy in zip(proxied, direct, strict=True)
                )
                print(f"{kilobytes:>4} kB request: first chunk {first:+.1f} ms, later chunks {later:+.2f} ms")
            proxy.terminate()


if __name__ == "__main__":
    main()
