"""Small servers for the lab: git over HTTP and ssh, two package registries, and the start of PostgreSQL."""

import io
import json
import os
import subprocess
import tarfile
import zipfile
from base64 import b64decode


def echo(connection):
    while data := connection.recv(1 << 16):
        connection.sendall(data)


def bare_repository(world, name="me/app.git"):
    """Returns the folder that holds it."""
    root = world.root / "forge"
    make = f"git init -q {root}/seed && cd {root}/seed && git commit -q --allow-empty -m first"
    world.sh(f"{make} && git clone -q --bare . {root}/{name}", check=True)
    return root


def git_site(root, token=None):
    """With `token`, a push needs it."""

    def respond(request):
        path, _, query = request.path.partition("?")
        login = b64decode(request.headers.get("authorization", " ").split(" ")[1]).decode()
        if token and "receive-pack" in request.path and not login.endswith(f":{token}"):
            return 401, {"WWW-Authenticate": 'Basic realm="git"'}, b""
        env = {"GIT_PROJECT_ROOT": root, "GIT_HTTP_EXPORT_ALL": "1", "REMOTE_USER": "me", "PATH": os.defpath}
        env |= {"PATH_INFO": path, "QUERY_STRING": query, "REQUEST_METHOD": request.method}
        env["CONTENT_TYPE"] = request.headers.get("content-type", "")
        output = subprocess.run(
            ["git", "http-backend"], input=request.body, env=env, capture_output=True
        ).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        return 200, dict(line.split(": ", 1) for line in head.decode().splitlines()), body

    return respond


def ssh_server(folder):
    """Returns what serves one connection. `folder` gets the client's key, `id`."""
    folder.mkdir()
    for name in ("id", "host"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
    options = [
        f"HostKey={folder}/host",
        f"AuthorizedKeysFile={folder}/id.pub",
        "StrictModes=no",
        "PermitUserRC=no",
    ]
    command = ["/usr/sbin/sshd", "-i", "-e", "-f", "/dev/null", *(f"-o{each}" for each in options)]
    if not os.getuid():
        command = [
            "unshare",
            "--mount",
            "sh",
            "-c",
            'mount -t tmpfs none /run; mkdir /run/sshd; exec "$@"',
            "-",
            *command,
        ]
    return lambda connection: subprocess.run(
        command, stdin=connection, stdout=connection, stderr=subprocess.DEVNULL
    )


def postgres(connection):
    """It lets anybody in, and answers any query with the tag `hello`."""
    while len(connection.recv(1024)) == 8:
        connection.sendall(b"N")
    ready = b"Z\0\0\0\5I"
    connection.sendall(b"R\0\0\0\x08\0\0\0\0" + ready)
    connection.recv(1024)
    connection.sendall(b"C\0\0\0\x0ahello\0" + ready)
    connection.recv(1024)


def registry_site(request):
    """One package, `hello`, for both pip and npm."""
    packed = io.BytesIO()
    if request.method != "GET":
        return 200, {"Content-Type": "application/json"}, b"{}"
    if request.path.startswith("/simple/"):
        return (
            200,
            {"Content-Type": "text/html"},
            b'<a href="/hello-1-py3-none-any.whl">hello-1-py3-none-any.whl</a>',
        )
    if request.path.endswith(".whl"):
        with zipfile.ZipFile(packed, "w") as wheel:
            files = {"METADATA": "Metadata-Version: 2.1\nName: hello\nVersion: 1\n", "RECORD": ""}
            files["WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
            for name, text in files.items():
                wheel.writestr(zipfile.ZipInfo(f"hello-1.dist-info/{name}"), text)
        return 200, {}, packed.getvalue()
    manifest = {"name": "hello", "version": "1.0.0"}
    if request.path.endswith(".tgz"):
        with tarfile.open(fileobj=packed, mode="w:gz") as tar:
            entry = tarfile.TarInfo("package/package.json")
            entry.size = len(content := json.dumps(manifest).encode())
            tar.addfile(entry, io.BytesIO(content))
        return 200, {}, packed.getvalue()
    manifest["dist"] = {"tarball": f"https://{request.host}/hello.tgz"}
    document = {"name": "hello", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": manifest}}
    return 200, {"Content-Type": "application/json"}, json.dumps(document).encode()
