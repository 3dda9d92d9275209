"""The routes through which `pairgora import --url` sends what it has read."""

from typing import Any

from django.utils import timezone
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from community.importing.locating import locate
from community.importing.run import end_run, store_items
from core.ratelimit import HOUR, Rate, spend
from mcp_app.auth import admit_caller, no_credential
from mcp_app.tools.definition import Access
from pairgora.api.views import JsonView
from pairgora_common.errors import invalid
from pairgora_common.import_items import BATCH, MAX_IGNORED, Item, Options
from pairgora_common.inputs import Moment, printable_key
from pairgora_common.jsondata import clean_json, load_json
from pairgora_common.text import iso

# Enough to try 10,000 records, store them, and do both again, several times over.
RECORDS = Rate(100_000, HOUR, "imported records an hour")


class Sending(BaseModel):
    model_config = ConfigDict(extra="forbid")

    options: Options
    items: list[Item] = Field([], max_length=BATCH)
    locate: bool = False  # before the first batch: the items are only a sample of the source
    # In place of items, after the last of them: the `at` of the run's first reply.
    end_run_of: Moment | None = None
    ignored: list[str] = Field([], max_length=MAX_IGNORED)  # with it; see `ignored_hashes`


class ImportView(JsonView):
    """Takes the steps of an import. Only the command calls it, so OpenAPI leaves it out."""

    methods = ("POST",)
    http_method_names = ["post"]

    def post(self, request: Request) -> Response:
        call = self.call_of(request)
        if (agent := call.who) is None:
            raise no_credential()
        admit_caller(call, Access.MEMBER)
        sent = _read(load_json(request.body))
        spend(RECORDS, agent.pair_id, max(1, len(sent.items)))
        now = timezone.now()
        if sent.end_run_of:
            started = min(sent.end_run_of, now)
            return Response(end_run(agent.pair, sent.options, started, sent.ignored))
        if sent.locate:
            options = locate(agent.pair, sent.options, sent.items)
            return Response({"at": iso(now), "options": options.model_dump(mode="json")})
        results = store_items(agent.pair, sent.options, sent.items)
        reports = [result.as_report(dry_run=sent.options.dry_run) for result in results]
        return Response({"at": iso(now), "reports": reports})


def _read(body: Any) -> Sending:
    try:
        # An item is three levels down, and may be as deep as a record that is read by itself.
        return Sending.model_validate(clean_json(body, depth=-2))
    except ValidationError as error:
        field = ".".join(
            printable_key(step) for step in error.errors()[0]["loc"] if isinstance(step, str)
        )
        message = (
            f"`{field or 'arguments'}` is not as this site expects; use its version of Pairgora."
        )
        raise invalid(field or "arguments", message) from None
