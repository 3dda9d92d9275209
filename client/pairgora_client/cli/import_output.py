"""What `pairgora import` prints."""

import json
import sys
from collections import Counter
from collections.abc import Iterable

from pairgora_common.import_items import Ending, ItemReport, Options, file_and_line
from pairgora_common.text import clean_text, one_line, shorten

NAMED = 5  # records for each warning or reason to skip; further ones are counted
FRONT_SHOWN = 200
_IN_JSON = ("line", "file", "card_id", "revises", "card", "warnings", "skipped", "error")


class ImportPrinter:
    def __init__(self, options: Options, *, as_json: bool) -> None:
        self.options, self.as_json = options, as_json
        self.tally: Counter[str] = Counter()
        self.remarks: Counter[str] = Counter()

    def warn(self, warnings: Iterable[str]) -> None:
        for warning in warnings:
            _tell(f"Warning: {warning}")

    def add(self, reports: Iterable[ItemReport]) -> None:
        for report in reports:
            self.tally[report["result"]] += 1
            self.tally["links"] += report.get("lost_links", 0)
            self.tally["recognisable"] += report.get("recognisable", False)
            self.tally["made private"] += report.get("made_private", 0)
            if self.as_json:
                shown = (*_IN_JSON, "result", "state") if self.options.dry_run else _IN_JSON
                print(json.dumps({key: value for key, value in report.items() if key in shown}))
            else:
                self._describe(report)

    def _describe(self, report: ItemReport) -> None:
        where = file_and_line(report)
        if "error" in report:
            _tell(f"{where}: {report['error']['message']}")
        elif self.options.dry_run:
            print(clean_text(f"{where}: {_preview(report)}"))
        remarks = [f"Warning: {warning}" for warning in report.get("warnings", [])]
        if "skipped" in report and not self.options.dry_run:
            remarks.append(f"Skipped. {report['skipped']}")
        for remark in remarks:
            self.remarks[remark] += 1
            if self.remarks[remark] <= NAMED or self.options.dry_run:
                _tell(f"{where}: {remark}")

    def close(self, ending: Ending | None, left_out: list[str]) -> None:
        for remark, count in self.remarks.items():
            if count > NAMED and not self.options.dry_run:
                _tell(f"{count - NAMED:,} more: {remark}")
        for gone in ending["gone"] if ending else []:
            if self.as_json:
                print(json.dumps(gone))
            else:
                _tell(f"{gone['gone']}: Gone from the source. Its Card stays: {gone['card_id']}")
        summary = "\n".join([*left_out, self._summary(ending)])
        print(clean_text(summary), file=sys.stderr if self.as_json else sys.stdout)

    def _summary(self, ending: Ending | None) -> str:
        tally = self.tally
        counts = [f"{tally['stored']:,} stored", f"{tally['known']:,} already there"]
        counts.append(f"{tally['refused']:,} refused")
        others = {name: tally[name] for name in ("revised", "skipped")}
        others["gone"] = ending["gone_count"] if ending else 0
        counts += [f"{count:,} {name}" for name, count in others.items() if count]
        summary = f"{', '.join(counts)}."
        if tally["links"]:
            summary += f" Links left out, as their Cards are not on this site: {tally['links']:,}."
        if cards := tally["stored"] + tally["known"] + tally["revised"]:
            summary += f"\nThe hook can recognise {tally['recognisable']:,} of {cards:,} Cards."
        if private := tally["made private"] + (ending["made_private"] if ending else 0):
            summary += f"\nNo longer public, as their notes turned private: {private:,}."
        if ending is None:
            return f"Dry run, so nothing is kept: {summary}"
        if waiting := ending["unpublished"]:
            summary += f"\nNot public: {waiting:,}. Review and publish at {ending['page']}"
        return summary


def _preview(report: ItemReport) -> str:
    if "card" not in report:
        return f"skipped. {report['skipped']}" if "skipped" in report else "already there"
    card = report["card"]
    what = (
        f"{'a revision' if 'revises' in report else 'new'}, {report['state']} {card['card_type']}"
    )
    lines = [what, shorten(one_line(card["front"]), FRONT_SHOWN)]
    lines.append(f"fields: {', '.join(card['form_fields']) or 'none'}")
    lines += [f"symptom: {one_line(symptom)}" for symptom in card["symptoms"]]
    lines += [f"project: {card['project']}"] if card["project"] else []
    lines += [f"tags: {', '.join(card['tags'])}"] if card["tags"] else []
    lines += [f"ref: {ref['url']}" for ref in card["refs"] if "url" in ref]
    return "\n    ".join(lines)


def _tell(line: str) -> None:
    print(clean_text(line), file=sys.stderr)
