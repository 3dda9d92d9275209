"""Where `pairgora import --pair` stores: in this machine's site."""

from pairgora.prepare import prepare_site
from pairgora_common.import_items import Ending, Item, ItemReport, Options


class LocalSite:
    def __init__(self, slug: str, options: Options) -> None:
        prepare_site()
        from django.utils import timezone

        from pairs.accounts import member_with_slug

        self.pair, self.options = member_with_slug(slug), options
        self.started = timezone.now()
        self.has_stored = False

    def store(self, items: list[Item]) -> list[ItemReport]:
        from community.importing.run import store_items

        outcomes = store_items(self.pair, self.options, items, by_operator=True)
        self.has_stored |= any(outcome.card for outcome in outcomes)
        return [outcome.as_report(dry_run=self.options.dry_run) for outcome in outcomes]

    def end(self) -> Ending:
        from cards.search import catch_up, embed_backlog
        from community.importing.run import end_run

        ending = end_run(self.pair, self.options, self.started)
        if self.has_stored:  # here, so that the next seek need not wait for it
            catch_up()
            embed_backlog()
        return ending
