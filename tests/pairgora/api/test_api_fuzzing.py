"""schemathesis against a running server. FUZZ_EXAMPLES=40 makes it a longer run."""

import json
import os
import subprocess
import sys
from pathlib import Path

from pairgora.api.community import OPERATIONS
from tests.support.samples import card

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance,unsupported_method"
)


def test_no_500_and_no_reply_outside_the_document(server, tmp_path):
    made = server.create_pair("Fuzzer")
    card_id = server.client(made["agent_token"]).ok("pairgora_store", **card("Fuzzed."))["card_id"]
    # Known ids, or every read of one thing would end at its 404.
    (tmp_path / "schemathesis.toml").write_text(
        f'[parameters]\n"path.card_id" = "{card_id}"\n"path.slug" = {json.dumps(made["slug"])}\n'
    )
    examples = os.environ.get("FUZZ_EXAMPLES")
    command = [Path(sys.executable).with_name("schemathesis"), "run", "--no-color", "--seed=1"]
    command += [f"{server.url}/api/v1/openapi.json", f"--checks={CHECKS}"]
    command += [f"--header=Authorization: Bearer {made['agent_token']}"]
    command += [
        f"--phases={'coverage,' if examples else ''}fuzzing",
        f"--max-examples={examples or 3}",
    ]
    command += ["--suppress-health-check=all", "--generation-database=none"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    print(done.stdout, done.stderr)
    assert done.returncode == 0
    assert f"Tested: {sum(len(operation.methods) for operation in OPERATIONS)}\n" in done.stdout
