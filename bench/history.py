"""What `pairgora history` lists of episodes that the three real clients ran with real tools.

python -m bench.history DIR [--half tuning] [--keep FOLDER]      (DIR as for `bench.clients`)

The episodes are in `history_episodes/`. With `--keep`, a later run reads the same transcripts
again, and `bench.history_speed` can use them.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from itertools import cycle
from pathlib import Path

from bench.clients import PROGRAMS, Trial, isolate
from bench.mock_model import Json, ScriptedModel

EPISODES = Path(__file__).with_name("history_episodes")
HALVES = ("tuning", "held_out")
UNATTENDED = {
    "claude-code": "claude -p go --allowedTools Bash Read Write",
    "codex": "codex exec --sandbox workspace-write go",
    "gemini-cli": "gemini -m gemini-2.5-pro --approval-mode yolo -p go",
}


def make_repository(trial: Trial, remote: str, episode: Json) -> None:
    work = trial.home / "work"
    for name, text in episode.get("files", {}).items():
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text(text)
    for wheel in episode.get("wheels", []):
        _make_wheel(work / "wheels", *wheel.split())
    # Codex runs commands in a login shell, which would forget the PATH.
    (trial.home / ".bash_profile").write_text(f"export PATH={trial.env['PATH']}\n")
    (trial.home / ".gitconfig").write_text("[user]\nname = Example\nemail = dev@example.com\n")
    trial.run("sh", "-ec", f"git init; git remote add origin {remote}; {episode.get('setup', ':')}")


def _make_wheel(folder: Path, name: str, version: str, python: str) -> None:
    folder.mkdir(exist_ok=True)
    files = {
        "METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        f"Requires-Python: {python}\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "",
    }
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        for file, text in files.items():
            wheel.writestr(f"{name}-{version}.dist-info/{file}", text)


def record(episodes: dict[str, Json], folder: Path, packages: Path) -> None:
    """Have the clients take turns at the episodes, and gather their transcripts in one home."""
    for (name, episode), client in zip(episodes.items(), cycle(PROGRAMS), strict=False):
        home = folder / "episodes" / name
        if home.exists():
            continue
        client = episode.get("client", client)
        model = ScriptedModel(episode["steps"], home / "work", episode.get("says", "Done."))
        trial = Trial(client, home, packages, model)
        make_repository(trial, f"git@example.com:bench/{name}.git", episode)
        trial.run(*UNATTENDED[client].split())
        model.shutdown()
        for kept in (".claude/projects", ".codex/sessions", ".gemini/tmp"):
            for path in filter(Path.is_file, (home / kept).rglob("*")):
                below = str(path.relative_to(home)).replace("tmp/work", f"tmp/{name}")
                (folder / "home" / below).parent.mkdir(parents=True, exist_ok=True)
                os.link(path, folder / "home" / below)


def score(half: str, episodes: dict[str, Json], home: Path) -> bool:
    command = [sys.executable, "-m", "pairgora", "history", "--all", "--json"]
    printed = subprocess.run(command, env={"HOME": str(home)}, capture_output=True, check=True)
    entries = json.loads(printed.stdout)["failures"]
    listed = [(entry["project"].rpartition("/")[2], "\n".join(entry["lines"])) for entry in entries]
    worthwhile = {name for name, episode in episodes.items() if "shows" in episode}
    found = {
        name for name, lines in listed if name in worthwhile and episodes[name]["shows"] in lines
    }
    slips = [name for name, _ in listed if name not in worthwhile]
    early_slips = sum(name not in worthwhile for name, _ in listed[:10])
    print(
        f"{half}: {len(found)} of {len(worthwhile)} worthwhile ones are listed with their line; "
        f"{len(slips)} of {len(episodes) - len(worthwhile)} slips are listed, {early_slips} among "
        f"the first ten. Missed: {sorted(worthwhile - found)}. Slips: {slips}"
    )
    return len(found) >= 0.8 * len(worthwhile) and early_slips <= 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", type=Path, help="the folder that holds node_modules")
    parser.add_argument("--half", choices=HALVES, action="append")
    parser.add_argument("--keep", type=Path, help="leave the transcripts here")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    isolate()
    passed = True
    with tempfile.TemporaryDirectory() as scratch:
        for half in given.half or HALVES:
            episodes = tomllib.loads((EPISODES / f"{half}.toml").read_text())
            folder = (given.keep or Path(scratch)).absolute() / half
            record(episodes, folder, given.packages.absolute())
            passed &= score(half, episodes, folder / "home")
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
