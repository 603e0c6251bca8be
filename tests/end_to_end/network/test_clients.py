"""Ordinary clients, unchanged: each works when allowed, waits when asked and fails clearly when refused."""

import getpass
import sys

from tests.end_to_end.agents.drivers import NODE_FOLDER
from tests.end_to_end.network.lab import WEB
from tests.end_to_end.network.servers import bare_repository, git_site, postgres, registry_site, ssh_server
from tests.support.world import eventually, write_files

GO = """package main
import ("fmt"; "net/http"; "os")
func main() { if _, err := http.Get(os.Args[1]); err != nil { fmt.Println(err); os.Exit(1) } }
"""
JAVA = """public class Get { public static void main(String[] given) throws Exception {
    new java.net.URL(given[0]).openStream().readAllBytes(); } }"""
# Node's fetch gives up on a connection after ten seconds, which a busy machine can take.
NODE = """const get = (tries) => fetch(process.argv[2]).catch((error) => {
  if (tries && /TIMEOUT/.test(error.cause.code)) return get(tries - 1); throw error }); get(9)"""
PYTHON = "import sys, urllib.request; urllib.request.urlopen(sys.argv[1])"
# Each with what it says when it is refused. $1 is the host.
CLIENTS = {
    "curl": ("curl -fsS https://$1/hello", "access denied"),
    "wget": ("wget --tries=1 -O- https://$1/hello", "access was denied"),
    "git": ("git ls-remote https://$1/me/app.git", "access"),
    "ssh": ("git ls-remote $USER@$1:$FORGE/me/app.git", "pincerfs: refused"),
    "pip": ("$PYTHON -m pip download --retries=0 --timeout=99 -i https://$1/simple hello", "access denied"),
    "uv": ("uv pip install -p $PYTHON --target t -i https://$1/simple hello", "accessdenied"),
    "npm": ("npm install --fetch-retries=0 --prefix . --registry https://$1 hello", "access denied"),
    "node": ("node $TOOLS/get.js https://$1/hello", "access denied"),
    "python": ("$PYTHON $TOOLS/get.py https://$1/hello", "access denied"),
    "go": ("$TOOLS/get https://$1/hello", "access denied"),
    "java": ("java -XX:TieredStopAtLevel=1 -cp $TOOLS Get https://$1/hello", "access_denied"),
    "psql": ("psql -X -h $1 -c hello", "pincerfs: refused"),
}
ALL = """
for client in $TOOLS/*.client; do (
    name=$(basename $client .client); mkdir -p /tmp/$1/$name; cd /tmp/$1/$name
    bash $client $1 >out 2>&1; echo $name $? $(tr -d '\\r' <out | tail -c 3000)
) & done; wait
"""


def test_each_client_works_waits_and_fails_clearly(lab, world):
    tools, forge = world.root / "tools", bare_repository(world)
    lab.serve(WEB, 22, ssh_server(tools))
    lab.serve(WEB, 5432, postgres)
    for host in ("packages.example.org", "api.example.org"):
        lab.sites[host] = lambda request: (git_site(forge) if ".git" in request.path else registry_site)(
            request
        )
    write_files(tools, {f"{name}.client": line for name, (line, _) in CLIENTS.items()})
    write_files(tools, {"all": ALL, "get.go": GO, "Get.java": JAVA, "get.js": NODE, "get.py": PYTHON})
    world.sh("go build get.go & javac Get.java && wait $!", cwd=tools, check=True)
    world.env["PATH"] += f":{NODE_FOLDER}"
    world.env |= {
        "TOOLS": str(tools),
        "FORGE": str(forge),
        "PYTHON": sys.executable,
        "USER": getpass.getuser(),
    }
    world.env["GIT_SSH_COMMAND"] = f"ssh -F none -i {tools}/id -o StrictHostKeyChecking=no"
    world.env |= {"UV_HTTP_RETRIES": "0", "UV_HTTP_CONNECT_TIMEOUT": "99", "NO_UPDATE_NOTIFIER": "1"}
    world.mountctl("deny", "--host", "other.example.org")
    # The gate reads the requests to a host with a secret, so this one also tries each client's trust in it.
    world.env["LENT"] = "x" * 30
    shell = lab.shell("--read", str(tools), "--secret", "LENT@packages.example.org")

    def results():
        lines = (line.split(" ", 2) for line in shell.result()[1].splitlines())
        return {name: (int(status), "".join(said)) for name, status, *said in lines}

    def failures():
        found = results()
        assert found.keys() == CLIENTS.keys()
        return {name: said for name, (status, said) in found.items() if status}

    shell.begin("bash $TOOLS/all packages.example.org")
    assert failures() == {}
    shell.begin("bash $TOOLS/all other.example.org")
    refused = failures()
    for name, (_, words) in CLIENTS.items():
        assert words in refused[name].lower(), refused[name]

    lab.seen.clear()
    shell.begin("bash $TOOLS/all api.example.org")
    eventually(lambda: len(world.rows("pending")) == 3, 60)
    assert not lab.seen
    assert {shell.answer()["path"] for _ in range(3)} == {
        f"api.example.org:{port}" for port in (22, 443, 5432)
    }
    # Java trusts only its own store, which does not hold the lab's certificate.
    assert {name: "PKIX" in said for name, said in failures().items()} == {"java": True}
