"""The measuring end, which runs inside each sandbox. It uses a proxy if the sandbox names one."""

import json
import os
import resource
import socket
import ssl
import statistics
import sys
import threading
import time
from base64 import b64encode
from urllib.parse import unquote, urlsplit

HOST, READ_HOST, ECHO, BULK, BULK_TLS = "docs.example.org", "api.example.org", 7, 8080, 8443
BULK_BYTES, AT_ONCE = 256 << 20, 2000


def connect(port: int, host: str = HOST) -> socket.socket:
    proxy = urlsplit(os.environ.get("HTTPS_PROXY", ""))
    if not proxy.port:
        return socket.create_connection((host, port))
    line = socket.create_connection((proxy.hostname, proxy.port))
    login = b64encode(unquote(f"{proxy.username}:{proxy.password}").encode()).decode()
    line.sendall(f"CONNECT {host}:{port} HTTP/1.1\r\nProxy-Authorization: Basic {login}\r\n\r\n".encode())
    reply = line.recv(4096)
    assert b" 200 " in reply, reply
    return line


def echoes(line: socket.socket) -> bool:
    line.sendall(b"\0")
    return line.recv(1) == b"\0"


def connect_microseconds() -> float:
    """From the look-up of the name to the first echoed byte."""
    times = []
    for _ in range(200):
        start = time.perf_counter()
        with connect(ECHO) as line:
            assert echoes(line)
            times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e6


def megabytes_a_second(host: str = HOST, tls: bool = False) -> float:
    line, buffer, total = connect(BULK_TLS if tls else BULK, host), bytearray(1 << 20), 0
    if tls:
        line = ssl.create_default_context().wrap_socket(line, server_hostname=host)
    start = time.perf_counter()
    line.sendall(f"GET / HTTP/1.1\r\nHost: {host}\r\n\r\n".encode())
    while total < BULK_BYTES:
        count = line.recv_into(buffer)
        assert count
        total += count
    line.close()
    return total / 1e6 / (time.perf_counter() - start)


def held_at_once() -> int:
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    lines = [connect(ECHO) for _ in range(AT_ONCE)]
    return sum(map(echoes, lines))


def file_call_microseconds() -> float:
    times = []
    for _ in range(2000):
        start = time.perf_counter()
        with open("file.txt", "rb") as file:
            file.read()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e6


def file_calls_during_download() -> float:
    """As a multiple of their time before it. The download has a process of its own."""
    before = file_call_microseconds()
    if not (downloader := os.fork()):
        threading.Timer(20, os._exit, (0,)).start()
        while True:
            megabytes_a_second()
    time.sleep(0.1)
    during = file_call_microseconds()
    os.kill(downloader, 9)
    return during / before


MEASURES = {
    "connect, µs": connect_microseconds,
    "download, MB/s": megabytes_a_second,
    "TLS download, MB/s": lambda: megabytes_a_second(tls=True),
    "the same, read by the gate, MB/s": lambda: megabytes_a_second(READ_HOST, tls=True),
    "connections held of 2,000": held_at_once,
    "file calls in a download, × before": file_calls_during_download,
}

if __name__ == "__main__":
    print(json.dumps({name: measure() for name, measure in list(MEASURES.items())[: int(sys.argv[1])]}))
