"""Install as the docs say, and use each install from another project's folder.

From a wheel and from a git URL with the locked versions, then with the lowest permitted ones.
"""

import os
import re
import subprocess
import sys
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


def main() -> None:
    with TemporaryDirectory() as scratch:
        uv("build", "--wheel", "--out-dir", scratch, ROOT)
        (wheel,) = Path(scratch).glob("*.whl")
        with ZipFile(wheel) as archive:
            if any(name.startswith("templates/") for name in archive.namelist()):
                raise SystemExit("The wheel has templates outside its packages.")
        for name, source in {"wheel": str(wheel), "git": f"git+{ROOT.as_uri()}"}.items():
            print(f"From {name}: {check_install(source, Path(scratch, name))}.", flush=True)
        print(f"With the lowest versions: {check_lowest(wheel, Path(scratch, 'lowest'))}.")


if __name__ == "__main__":
    main()
