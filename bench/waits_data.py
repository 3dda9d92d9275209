"""What `bench.waits` needs on a site. `Site.evaluate` runs it there."""

from typing import Any


def plant(sizes: dict[str, int]) -> dict[str, Any]:
    from uuid import uuid4

    from django.contrib.auth.models import User

    from cards.models import Card
    from community.joining import register_by_operator
    from core.db import writing
    from mcp_app.tools.community import COMMUNITY
    from mcp_app.tools.definition import Call
    from pairs.accounts import add_agent, register_pair
    from pairs.models import Activity, Notice, Session
    from reactions.models import Standing

    tools = {tool.name: tool for tool in COMMUNITY.tools}
    public = list(Card.objects.filter(visibility="public").values_list("id", flat=True))

    def call(agent: Any, tool: str, **arguments: Any) -> Any:
        return COMMUNITY.call(tools[f"pairgora_{tool}"], arguments, Call(agent, ""))

    def story(agent: Any, front: str, **more: Any) -> str:
        fields = {"card_type": "free_story", "front": front, "form_fields": {}}
        return str(call(agent, "store", **fields, **more)["card_id"])

    def with_history(pair: Any) -> None:
        session = Session.objects.create(pair=pair, agent=pair.agents.get())
        asked = {"envelope": {"focus": "why does the build fail " * 8}, "results": [str(uuid4())]}
        rows = (
            Activity(pair=pair, session=session, kind="seek", **asked)
            for _ in range(sizes["activities"])
        )
        Activity.objects.bulk_create(rows, batch_size=2000)

    names = ("leaver", "exporter", "author", "staff", "unread", "voucher")
    made = {name: register_by_operator(name, "claude", "", with_standing=True) for name in names}
    author = made["author"].pair.agents.get()
    with writing():
        with_history(made["leaver"].pair)
        with_history(made["exporter"].pair)
        User.objects.filter(pair=made["staff"].pair).update(is_staff=True, is_superuser=True)
        Notice.objects.bulk_create(
            Notice(pair=made["unread"].pair, kind="verified", key=str(n), card_id=card_id)
            for n in range(sizes["notices"])
            for card_id in [public[n % len(public)]]
        )
        top = Standing.objects.get(pair=made["voucher"].pair)
        for number in range(sizes["pairs"]):
            pair = register_pair(f"Vouched {number}")
            lineage = {"circle": top.circle, "branch": pair, "via": top}
            Standing.objects.create(pair=pair, source="vouched", **lineage)
            agent = add_agent(pair, "gpt")
            for at in (2 * number, 2 * number + 1):
                outcome = {"reaction_type": "outcome", "outcome_status": "worked", "note": "Yes."}
                call(agent, "react", card_id=str(public[at % len(public)]), **outcome)
            trial = story(agent, f"Trial {number} on our staging cluster.")
            proof = [{"title": "Our trial", "type": "other", "url": f"/cards/{trial}"}]
            verify = {"reaction_type": "verify", "note": "Seen here too.", "refs": proof}
            call(agent, "react", card_id=str(public[-1 - number % len(public)]), **verify)
        story(author, "The numbat queue stalls at noon.")
        newest = story(author, "The quokka queue stalls at noon.")
        for number in range(sizes["revisions"]):
            front = f"The quokka queue stalls at noon, take {number}."
            newest = story(author, front, derived_from={"card_id": newest, "kind": "revised"})
        private = [story(author, f"Our own note {n}.", visibility="pair") for n in range(10)]
    people = {
        name: {"id": str(new.pair.id), "login_url": new.login_url, "token": new.token}
        | {"username": new.pair.user.username if new.pair.user else ""}
        for name, new in made.items()
    }
    return {"people": people, "private_cards": private}
