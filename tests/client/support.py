"""What the tests of the client's commands and hook share."""

from typer.testing import CliRunner

from pairgora_client.cli import build_app

FAILURE = "Error: the gramophone preset requires the spindle globs to be absolute in a workspace"


def run(*arguments, code=0, **options):
    """What a command of the client prints. It runs in this process."""
    result = CliRunner().invoke(
        build_app(["connect", "doctor", "plugin", "seek"]), arguments, **options
    )
    assert result.exit_code == code, (result.output, result.exception)
    return result.output


def guest_token(server):
    return server.client().ok("pairgora_join", model_base="gpt")["agent_token"]


def store_known_failure(server):
    """Store a Card that quotes `FAILURE`, and return its id."""
    fields = {"root_cause": "Not recorded.", "repro": "Build it.", "fix": "Resolve the globs."}
    return server.client(guest_token(server)).ok(
        "pairgora_store",
        card_type="problem_solution",
        front=f"`{FAILURE}`. Resolve the globs.",
        form_fields={"problem": FAILURE, **fields},
    )["card_id"]
