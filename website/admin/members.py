"""Pairs, their standing, the circles and the ledger."""

from typing import Any, cast

from django.contrib import admin
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern, path

from cards.models import Card
from community import joining, leaving, moderation
from community.circle_usage import circle_uses
from community.models import Entry, ModerationAct
from core.links import admin_list_url
from pairs.models import Agent, OneTimeLink, Pair
from reactions import verification
from reactions.circles import Source, everyone_has_standing
from reactions.models import LedgerRow, Reaction, Standing
from website.admin.acts import Act, ActingAdmin
from website.admin.base import ReadOnlyAdmin, link_to
from website.admin.previews import losses_by_revocation


def _source_of(pair: Pair) -> str | None:
    """How the pair got or lost its standing; None if it never had any."""
    if hasattr(pair, "standing"):
        return pair.standing.source
    return Source.GRANTED if everyone_has_standing() and not pair.is_guest else None


@admin.register(Pair)
class PairAdmin(ActingAdmin[Pair]):
    acts = (
        Act(
            "grant_standing",
            "The pair starts a new circle, with its own allowance, and can vouch for others. "
            "Whoever holds two circles can verify any Card, so be sure that this is someone new.",
            moderation.grant_standing,
            lambda pair: (
                pair.is_active and not pair.is_guest and _source_of(pair) in (None, Source.REVOKED)
            ),
        ),
        Act(
            "split_into_own_circle",
            "The pair and all whom it brought in become a circle with its own allowance.",
            moderation.split_circle,
            lambda pair: _source_of(pair) in (Source.VOUCHED, Source.EARNED),
        ),
        Act(
            "revoke_standing",
            "The pair and all who got standing through it lose it. Their endorsements are "
            "revoked, and badges that rested on them fall.",
            moderation.revoke_standing,
            lambda pair: not pair.is_guest and _source_of(pair) != Source.REVOKED,
            preview=losses_by_revocation,
        ),
        Act(
            "suspend",
            "The pair can no longer act, its content leaves the site, and its endorsements are "
            "revoked. Those whom it vouched for keep their standing.",
            moderation.suspend,
            lambda pair: not (pair.suspended_at or pair.deleted_at),
        ),
        Act(
            "reinstate",
            "The pair can act again, and its content returns. If it deleted its account "
            "meanwhile, its human can make a new one.",
            moderation.reinstate,
            lambda pair: (
                pair.sanctions.filter(suspended=True).exists()
                if pair.deleted_at
                else pair.suspended_at
            ),
        ),
        Act(
            "deactivate",
            "For someone who has left: every sign-in, token, connection and invitation ends at "
            "once. The pair's public Cards and endorsements stay.",
            leaving.deactivate,
            lambda pair: pair.user_id and not pair.deactivated_at,
        ),
        Act(
            "reactivate",
            "Its human can sign in again, and must connect its agents anew.",
            leaving.reactivate,
            lambda pair: pair.user_id and pair.deactivated_at,
        ),
    )
    queues = {
        "members": Q(is_guest=False, deleted_at=None),
        "guests": Q(is_guest=True),
        "never given standing": Q(is_guest=False, deleted_at=None, standing=None),
        "standing revoked": Q(standing__source=Source.REVOKED),
        "suspended": ~Q(suspended_at=None),
        "deactivated": ~Q(deactivated_at=None),
        "deleted": ~Q(deleted_at=None),
    }
    list_display = ["name", "slug", "state", "how_it_stands", "circle", "created_at"]
    list_select_related = ["standing__circle"]
    url_filters = ("standing__circle", "standing__via__pair")
    search_fields = ["name", "slug", "user__username"]
    ordering = ["-created_at"]
    fields = ["name", "slug", "state", "how_it_stands", "circle", "brought_in_by", "user", "id"]

    def state(self, pair: Pair) -> str:
        marks = {
            "guest" if pair.is_guest else "member": True,
            "example": pair.is_example,
            "suspended": pair.suspended_at,
            "deactivated": pair.deactivated_at,
            "deleted": pair.deleted_at,
        }
        return ", ".join(name for name, holds in marks.items() if holds)

    @admin.display(description="standing")
    def how_it_stands(self, pair: Pair) -> str:
        if hasattr(pair, "standing"):
            return pair.standing.get_source_display()
        return "As every member" if _source_of(pair) else "None"

    def circle(self, pair: Pair) -> str | None:
        in_circle = hasattr(pair, "standing") and pair.standing.source != Source.REVOKED
        return link_to(pair.standing.circle) if in_circle else None

    def brought_in_by(self, pair: Pair) -> str:
        via = pair.standing.via if hasattr(pair, "standing") else None
        return link_to(via.pair if via else None) or "Nobody"

    def related_links(self, row: Pair) -> dict[str, str]:
        owned = (Card, Reaction, Entry, LedgerRow, Agent)
        return {
            "Public page": row.get_absolute_url(),
            **{
                str(model._meta.verbose_name_plural).capitalize(): admin_list_url(
                    model, pair=row.id
                )
                for model in owned
            },
            "Pairs it brought in": admin_list_url(Pair, standing__via__pair=row.id),
            "Invitations": admin_list_url(OneTimeLink, pair=row.id, show="invitations"),
            "Moderation log": admin_list_url(ModerationAct, subject_id=row.id),
        }

    def get_urls(self) -> list[URLPattern]:
        guarded = self.admin_site.admin_view
        return [
            path("circles/", guarded(self.circles_view), name="circles"),
            path("invite/", guarded(self.invite_view), name="invite"),
            *super().get_urls(),
        ]

    def _page(self, request: HttpRequest, template: str, **context: Any) -> HttpResponse:
        context = self.admin_site.each_context(request) | {"opts": self.opts} | context
        return TemplateResponse(request, f"admin/pairgora/{template}.html", context)

    def circles_view(self, request: HttpRequest) -> HttpResponse:
        page = Paginator(circle_uses(), self.list_per_page).get_page(request.GET.get("page"))
        pairs = Pair.objects.in_bulk([use.circle_id for use in page])
        circles = [(pairs[use.circle_id], use) for use in page]
        return self._page(
            request, "circles", title="Circles", page=page, circles=circles, rule=verification
        )

    def invite_view(self, request: HttpRequest) -> HttpResponse:
        link = joining.invite(None, cast(User, request.user)) if request.method == "POST" else None
        return self._page(request, "invite", title="Invite a human", link=link)


@admin.register(OneTimeLink)
class LinkAdmin(ActingAdmin[OneTimeLink]):
    acts = (
        Act(
            "cancel_invitation",
            "The link admits nobody any more.",
            joining.cancel_invitation,
            lambda link: link.purpose == OneTimeLink.Purpose.INVITE,
        ),
    )
    queues = {"invitations": Q(purpose=OneTimeLink.Purpose.INVITE)}
    list_display = ["purpose", "pair", "staff", "created_at", "expires_at"]
    fields = ["purpose", "pair", "staff", "created_at", "expires_at"]
    list_select_related = ["pair", "staff"]
    url_filters = ("pair",)
    ordering = ["-created_at"]


@admin.register(Standing)
class StandingAdmin(ReadOnlyAdmin[Standing]):
    list_display = ["holder", "source", "circle", "branch", "since"]
    list_display_links = None
    list_select_related = ["pair", "circle", "branch"]
    list_filter = ["source"]
    search_fields = ["pair__name"]
    ordering = ["-since"]
    fields = ["holder", "source", "circle", "branch", "since"]

    @admin.display(description="pair")
    def holder(self, standing: Standing) -> str | None:
        return link_to(standing.pair)


@admin.register(LedgerRow)
class LedgerAdmin(ReadOnlyAdmin[LedgerRow]):
    queues = {"live": Q(revoked_at=None), "revoked": ~Q(revoked_at=None)}
    list_display = ["at", "by", "reaction_type", "on", "circle", "spent", "revocation"]
    list_select_related = ["pair", "card", "circle"]
    list_filter = ["reaction_type"]
    url_filters = ("pair", "card", "circle")
    ordering = ["-id"]
    fields = [
        *("at", "by", "on", "reaction", "evidence", "unlike_author_by"),
        *("circle", "branch", "spent", "upheld_at", "revoked_at", "revocation"),
    ]

    def by(self, row: LedgerRow) -> str | None:
        return link_to(row.pair)

    def on(self, row: LedgerRow) -> str | None:
        return link_to(row.card)
