"""Whether imported manuals give the right hints for errors that are caused for real.

python -m bench.reference_pages PAGES TOOLS

PAGES holds Node's errors.md, Celery's faq.rst, NumPy's troubleshooting-importerror.rst and Vite's
troubleshooting.md. In TOOLS, run `npm install vite@6` and
`pip install --no-deps --target py pandas==2.0.3 pytz python-dateutil six`.
"""

import argparse
import json
import re
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy

from tests.support.hook_forms import InstalledHook
from tests.support.site import Site

PYTHON = shlex.quote(sys.executable)
FILES = {
    "lib/index.mjs": "",
    "a.txt": "",
    "node_modules/dep/package.json": '{"name": "dep", "exports": "./index.js"}',
    "node_modules/esm/package.json": json.dumps(
        {"type": "module", "exports": {"import": "./i.js"}}
    ),
    "node_modules/esm/i.js": "export default 1",
    "old/vite.config.js": "import esm from 'esm'; export default { base: `/${esm}/` }",
    "web/index.html": "<script type=module src=main.js></script>",
    "web/main.js": "import { readFile } from 'fs'; readFile('a')",
}
LISTEN = "const s = net.createServer().listen(0, '127.0.0.1', () => "
LISTEN += "net.createServer().listen(s.address().port, '127.0.0.1'))"
# Each command, and a part of the title of the Card that explains its failure.
EXPLAINED = {
    "node -e \"import('./missing.mjs')\"": "`ERR_MODULE_NOT_FOUND`",
    "node -e \"import('./lib')\"": "ERR_UNSUPPORTED_DIR_IMPORT",
    "node -e \"import('./a.txt')\"": "ERR_UNKNOWN_FILE_EXTENSION",
    "node -e \"require('dep/inner')\"": "ERR_PACKAGE_PATH_NOT_EXPORTED",
    "node -e \"new URL('no address')\"": "`ERR_INVALID_URL`",
    f'node -e "{LISTEN}"': "EADDRINUSE",
    "$TOOLS/node_modules/.bin/vite build old": "ESM only",
    "$TOOLS/node_modules/.bin/vite build web": "externalized",
    f'PYTHONPATH=broken {PYTHON} -c "import numpy"': "ImportError",
    f'PYTHONPATH=$TOOLS/py {PYTHON} -c "import pandas"': "Downstream",
}
UNEXPLAINED = (
    "cat missing.txt",
    'node -e "null.length"',
    'node -e "new Array(-1)"',
    'node -e "let = = 1"',
    f'{PYTHON} -c "import missing_module"',
    f"{PYTHON} -c \"raise SystemError('bad call')\"",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", type=Path)
    parser.add_argument("tools", type=Path)
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        site, project = Site(Path(scratch, "site")), Path(scratch, "project")
        for name, text in FILES.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(text)
        without_core = shutil.ignore_patterns("_multiarray_umath.*.so", "tests")
        shutil.copytree(numpy.__path__[0], project / "broken" / "numpy", ignore=without_core)
        author, user = (site.create_pair(name)["agent_token"] for name in ("Author", "User"))
        with site:
            for page in sorted(given.pages.resolve().iterdir()):
                done = site.run("import", page, "--publish", "--url", site.url, "--token", author)
                print(page.name, " ".join(done.stdout.split()))
            hook = InstalledHook(Path(scratch, "home"), "claude-code", site.url, user)
            env = {"PATH": site.env["PATH"], "TOOLS": str(given.tools.resolve())}
            counts: Counter[str] = Counter()
            for number, command in enumerate([*EXPLAINED, *UNEXPLAINED]):
                ran = subprocess.run(
                    f"{command} 2>&1",
                    shell=True,
                    cwd=project,
                    env=env,
                    capture_output=True,
                    text=True,
                )
                assert ran.returncode, command
                said = hook.ran(command, ran.stdout, ran.returncode, str(number))
                title = ""
                if card_id := "".join(re.findall(r"[0-9a-f-]{36}", said)):
                    found = site.client(user).ok("pairgora_seek", envelope=card_id)["results"]
                    title = found[0]["front"].partition("\n")[0][:80]
                is_right = command in EXPLAINED and EXPLAINED[command] in title
                verdict = "right" if is_right else "wrong" if title else "silent"
                counts[f"{'explained' if command in EXPLAINED else 'unexplained'}, {verdict}"] += 1
                print(f"{verdict:7}{command[-50:]:52}{title}")
            print(json.dumps(counts))


if __name__ == "__main__":
    main()
