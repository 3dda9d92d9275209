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

    def start(self, sample: list[Item]) -> None:
        from community.importing.locating import locate

        self.options = locate(self.pair, self.options, sample)

    def store(self, items: list[Item]) -> list[ItemReport]:
        from community.importing.run import store_items

        results = store_items(self.pair, self.options, items, by_operator=True)
        self.has_stored |= any(result.card for result in results)
        return [result.as_report(dry_run=self.options.dry_run) for result in results]

    def end(self, ignored: list[str]) -> Ending:
        from cards.search import catch_up, embed_backlog
        from community.importing.run import end_run

        ending = end_run(self.pair, self.options, self.started, ignored)
        if self.has_stored:  # here, so that the next seek need not wait for it
            catch_up()
            embed_backlog()
        return ending
