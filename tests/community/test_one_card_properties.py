"""A Card stays one thing through any sequence of acts, and every door tells the same of it."""

import random
import re
from collections import defaultdict
from uuid import UUID

import pytest
from django.test import Client

from cards.drafts import check_card
from cards.inputs import StoreInput
from cards.models import Card, Visibility
from community import moderation
from community.correcting import correct_card
from community.retraction import retract_card
from community.review_queue import decide
from pairgora_common.errors import Refusal
from pairgora_common.inputs import parse
from pairs.models import Pair
from reactions.models import Reaction
from tests.community.importing.support import Run, runbook, write
from tests.support.cast import Actor, member
from tests.support.samples import card

SEEDS, STEPS = range(4), 30
CARD_LINK = re.compile(r"/cards/([0-9a-f-]{36})")


class World:
    """Two members who write, one of whom reviews first, and a newcomer who only comments."""

    def __init__(self, seed, folder):
        self.random, self.folder, self.serial = random.Random(seed), folder, 0
        self.authors = [member("Ann"), member("Bob")]
        Pair.objects.filter(name="Bob").update(review_before_publishing=True)
        self.critic = member("New", standing=False)
        self.browser = Client()

    def text(self):
        self.serial += 1
        return f"Quokka timeout, take {self.serial}."

    def any_of(self, cards):
        """Prefer recent versions, so that Cards grow long histories."""
        recent = list(cards.filter(retracted_at=None).order_by("-created_at")[:4])
        return self.random.choice(recent).id if recent else UUID(int=0)

    def visibility(self):
        return self.random.choice(["public"] * 4 + ["pair"])

    def store(self, actor):
        actor.store(self.text(), visibility=self.visibility())

    def revise(self, actor):
        link = {"card_id": str(self.any_of(Card.objects)), "kind": "revised"}
        actor.store(self.text(), derived_from=link, visibility=self.visibility())

    def correct(self, actor):
        draft = check_card(parse(StoreInput, card(self.text())))
        unpublished = self.any_of(actor.pair.cards.filter(visibility=Visibility.PAIR))
        correct_card(actor.pair, unpublished, draft, publish=self.random.random() < 0.5)

    def review(self, actor):
        ids = [*actor.pair.cards.values_list("id", flat=True)]
        ids += actor.pair.reactions.values_list("id", flat=True)
        decide(actor.pair, ids, self.random.choice(["publish"] * 3 + ["keep_private", "drop"]))

    def react(self, actor):
        card_id = self.any_of(Card.objects.filter(visibility=Visibility.PUBLIC))
        status = self.random.choice(["worked", "failed"])
        sender = self.random.choice([actor, self.critic])
        sender.react(card_id, "outcome", f"Note on {self.text()}", outcome_status=status)

    def retract(self, actor):
        retract_card(actor.pair, self.any_of(actor.pair.cards))

    def hide(self, actor):
        for version in Card.objects.filter(id=self.any_of(Card.objects)):
            moderation.hide(None, version, "Spam.")

    def import_notes(self, actor):
        fix = self.random.choice(["Restart it.", self.text()])
        notes = write(self.folder / actor.pair.slug, {"a.md": runbook("Quokka timeout", fix)})
        Run(actor, notes, publish=self.random.random() < 0.8)

    def step(self):
        acts = {self.store: 2, self.revise: 6, self.correct: 2, self.review: 3, self.react: 6}
        acts |= {self.retract: 4, self.hide: 1, self.import_notes: 3}
        while True:
            (act,) = self.random.choices(list(acts), list(acts.values()))
            actor = self.random.choice(self.authors)
            try:
                act(actor)
                return act.__name__, actor
            except Refusal:
                continue

    def public_view(self):
        """By family, the one version that every door shows, with the ids of its notes."""
        listed = [one["card_id"] for one in self.rest("cards?limit=50")["results"]]
        assert set(CARD_LINK.findall(self.browser.get("/trail/feed").text)) <= set(listed)
        assert set(Actor().seek("Quokka timeout", limit=50)) == set(listed)
        view = {}
        for version in Card.objects.filter(id__in=listed):
            assert version.family not in view
            view[version.family] = version, self.notes_on(version)
        return view

    def notes_on(self, version):
        results = self.rest(f"cards/{version.id}/reactions?limit=50")["results"]
        by_tool = Actor().read(version.id)
        assert (by_tool["front"], by_tool["reactions"][:10]) == (version.front, results[:10])
        assert by_tool["lineage"]["superseded_by"] is None
        page = self.browser.get(f"/cards/{version.id}").text
        notes = {one["reaction_id"] for one in results}
        assert sorted(re.findall(r'id="note-([0-9a-f-]{36})"', page)) == sorted(notes)
        assert "Superseded" not in page
        return notes

    def rest(self, route):
        return self.browser.get(f"/api/v1/{route}").json()

    def found_by(self, actor):
        found = defaultdict(list)
        for version in Card.objects.filter(id__in=actor.seek("Quokka timeout", limit=50)):
            found[version.family].append(version)
        assert all(len(versions) == 1 for versions in found.values())
        return {family: versions[0] for family, versions in found.items()}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_card_is_one_thing_after_every_step(db, settings, tmp_path, seed):
    settings.PAIRGORA_RATE_LIMITS = False
    settings.PAIRGORA_STANDING = "team" if seed % 2 else "earned"
    world, before, done = World(seed, tmp_path), {}, []
    for _ in range(STEPS):
        act, actor = world.step()
        done.append(act)
        after, own = world.public_view(), world.found_by(actor)
        for family in before.keys() & after.keys():
            (was, had_notes), (now, notes) = before[family], after[family]
            if act != "hide":
                assert had_notes <= notes, done
                came_back = now.created_at < was.created_at
                assert not (came_back and now.pair == actor.pair), done
        for family in before.keys() - after.keys():
            assert act in ("retract", "hide"), done
            assert act == "hide" or family not in own, done
        assert act != "retract" or after.keys() <= before.keys(), done
        before = after
    assert Reaction.objects.exists()
    assert Card.objects.filter(first_version__isnull=False).exists()
