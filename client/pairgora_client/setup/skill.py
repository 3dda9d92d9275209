"""The agent skill, which `/skill.md` serves and `pairgora connect` installs."""

from importlib.resources import files


def skill_text() -> str:
    return files("pairgora_client.setup").joinpath("SKILL.md").read_text(encoding="utf-8")
