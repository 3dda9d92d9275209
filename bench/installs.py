"""Install as the docs say, and use each install from another project's folder.

python -m bench.installs [--all]

The server is installed from a wheel and from a git URL with the locked versions, and then with the
lowest permitted ones. The client is installed once by each installer, each from another source, or
with --all by each from each.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import httpx

from tests.support.site import ROOT, Site

UV = Path(sys.executable).with_name("uv")
PAGES = (
    *("/", "/trail", "/trail?q=migration", "/profile/types", "/accounts/login/", "/admin/login/"),
    *("/skill.md", "/api/v1/openapi.json", "/.well-known/oauth-authorization-server"),
)
INSTALLERS = ("uv tool", "pipx", "pip")
MAX_CLIENT_MB = 50
NOTE = "---\ntags: [disk]\n---\n# The disk fills\n\n## Fix\n\n- Run:\n  ```sh\n  rm *.o\n  ```\n"


def uv(*arguments: object, **env: str) -> None:
    subprocess.run([UV, "--quiet", *map(str, arguments)], env=os.environ | env, check=True)


def check_install(source: str, folder: Path) -> str:
    places = {"UV_TOOL_DIR": str(folder / "tools"), "UV_TOOL_BIN_DIR": str(folder / "bin")}
    pins = ("--constraints", ROOT / "requirements.lock")
    uv("tool", "install", "--python", sys.executable, *pins, source, **places)
    return _use([str(folder / "bin" / "pairgora")], folder)


def check_lowest(wheel: Path, folder: Path) -> str:
    python = folder / "venv" / "bin" / "python"
    uv("venv", "--python", sys.executable, folder / "venv")
    install = ("pip", "install", "--python", python)
    lowest = ("--resolution", "lowest-direct", "--only-binary", ":all:")
    uv(*install, *lowest, "--requirements", ROOT / "pyproject.toml")
    uv(*install, "--no-deps", wheel)
    return _use([str(python), "-m", "pairgora"], folder)


def _use(program: list[str], folder: Path) -> str:
    for name in ("core", "cards"):  # `folder` is the working directory
        (folder / name).mkdir()
        (folder / name / "__init__.py").write_text("raise SystemExit('Not Pairgora’s own.')")
    (folder / "note.md").write_text(NOTE)
    site = Site(folder / "data", PAIRGORA_RATE_LIMITS="on", PAIRGORA_METRICS_TOKEN="example")
    site.program = program
    for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
        site.env.pop(name, None)
    with site.start("--demo"), httpx.Client(base_url=site.url, follow_redirects=True) as web:
        pair = site.create_pair("Installer")
        site.run("import", folder / "note.md", "--pair", pair["slug"])
        (found, *_) = site.client().ok("pairgora_seek", envelope="database migration")["results"]
        site.client().ok("pairgora_profile_questions")
        pages = [web.get(path).raise_for_status().text for path in (*PAGES, found["url"])]
        files = {*re.findall(r'"(/static/[^"]+)"', "".join(pages)), "/static/admin/css/base.css"}
        styles = [web.get(path).raise_for_status() for path in files if ".css" in path]
        web.get("/metrics", headers={"Authorization": "Bearer example"}).raise_for_status()
    if len(styles) < 2:
        raise SystemExit("The pages name no stylesheet.")
    if " ERROR " in site.log.read_text():
        raise SystemExit(site.log.read_text()[-3000:])
    return f"{len(pages)} pages, {len(styles)} stylesheets, the tools and an import work"


def check_clients(scratch: Path, every_way: bool) -> None:
    uv("build", "--wheel", "--out-dir", scratch / "dist", ROOT / "client")
    sources = {
        "git": f"git+{ROOT.as_uri()}#subdirectory=client",
        "folder": str(ROOT / "client"),
        "wheel": str(next((scratch / "dist").glob("*.whl"))),
    }
    ways = product(INSTALLERS, sources) if every_way else zip(INSTALLERS, sources, strict=True)
    with Site(scratch / "data") as site:
        token = site.create_pair("Colleague")["agent_token"]
        for number, (installer, source) in enumerate(ways):
            folder = scratch / f"client-{number}"
            folder.mkdir()
            program = _install_client(installer, sources[source], folder)
            megabytes = _size_of_client(folder)
            _use_client(program, folder, site.url, token)
            print(f"The client by {installer} from {source}: {megabytes:.1f} MB.", flush=True)


def _install_client(installer: str, source: str, folder: Path) -> Path:
    """Install with the locked versions, and return the path of the command."""
    pins = folder / "pins.txt"  # without the hashes, with which pip would refuse a folder
    lines = re.findall(r"(?m)^\w[^\\\n]*", (ROOT / "requirements.lock").read_text())
    pins.write_text("\n".join(lines))
    commands, packages = folder / "bin", folder / "packages"
    if installer == "uv tool":
        places = {"UV_TOOL_DIR": str(packages), "UV_TOOL_BIN_DIR": str(commands)}
        uv("tool", "install", "--python", sys.executable, "--constraints", pins, source, **places)
    elif installer == "pipx":
        places = {"PIPX_HOME": str(packages), "PIPX_BIN_DIR": str(commands)}
        places |= {"PIPX_SHARED_LIBS": str(folder.parent / "pip"), "PIPX_MAN_DIR": str(folder)}
        pipx = ("tool", "run", "--python", sys.executable, "pipx", "install", "--quiet")
        uv(*pipx, f"--pip-args=--constraint={pins}", source, **places)
    else:
        uv("venv", "--python", sys.executable, packages)
        pip = ("tool", "run", "--python", sys.executable, "pip", "--python", packages)
        uv(*pip, "install", "--quiet", "--constraint", pins, source)
        commands = packages / "bin"
    return commands / "pairgora"


def _size_of_client(folder: Path) -> float:
    """The megabytes that are installed, with any bytecode. Fails for Django or too many."""
    (packages,) = folder.glob("packages/**/lib/*/site-packages")
    if (packages / "django").exists() or (packages / "pairgora").exists():
        raise SystemExit("The client's install holds Django or the server.")
    megabytes = sum(file.stat().st_size for file in packages.rglob("*") if file.is_file()) / 1e6
    if megabytes > MAX_CLIENT_MB:
        raise SystemExit(f"The client takes {megabytes:.1f} MB, and may take {MAX_CLIENT_MB}.")
    return megabytes


def _use_client(program: Path, home: Path, url: str, token: str) -> None:
    def run(*arguments: str, code: int = 0) -> str:
        env = {"HOME": str(home), "PATH": os.defpath}
        done = subprocess.run([program, *arguments], cwd=home, env=env, capture_output=True)
        said = (done.stdout + done.stderr).decode()
        if done.returncode != code:
            raise SystemExit(f"pairgora {arguments[0]} exited with {done.returncode}:\n{said}")
        return said

    (home / ".claude").mkdir()
    (home / "note.md").write_text(NOTE.replace("The disk", f"The disk of {home.name}"))
    run("--help")
    run("connect", "--url", url, "--token", token, "--hooks")  # which ends with `doctor`
    run("plugin", "codex", "plugin")
    run("import", "note.md")
    if home.name not in json.loads(run("seek", "--json", home.name, "disk"))["results"][0]["front"]:
        raise SystemExit("The client does not find the Card that it imported.")
    if len(said := run("serve", code=1).splitlines()) != 1 or "install" not in said[0]:
        raise SystemExit(f"A server command does not say in one line what to install: {said}")


def check_servers(scratch: Path) -> None:
    uv("build", "--wheel", "--out-dir", scratch, ROOT)
    (wheel,) = scratch.glob("*.whl")
    with ZipFile(wheel) as archive:
        if any(name.startswith("templates/") for name in archive.namelist()):
            raise SystemExit("The wheel has templates outside its packages.")
    for name, source in {"wheel": str(wheel), "git": f"git+{ROOT.as_uri()}"}.items():
        print(f"From {name}: {check_install(source, scratch / name)}.", flush=True)
    print(f"With the lowest versions: {check_lowest(wheel, scratch / 'lowest')}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="every installer with every source")
    parser.add_argument("--only", choices=("client", "server"))
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        if given.only != "server":
            check_clients(Path(scratch), given.all)
        if given.only != "client":
            check_servers(Path(scratch))


if __name__ == "__main__":
    main()
