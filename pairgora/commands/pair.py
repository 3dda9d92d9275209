"""`pairgora pair`: looking after pairs without the website."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from pairgora.prepare import prepare_site

if TYPE_CHECKING:
    from pairs.models import Pair

app = typer.Typer(
    help="Register pairs, sign their humans in, and see them off.", no_args_is_help=True
)

Slug = Annotated[str, typer.Argument(help="The pair's slug.")]
Reason = Annotated[str, typer.Option(help="For the moderation log.")]


def _member(slug: str) -> "Pair":
    """Find the pair. This starts Django, so call it before importing a rule."""
    prepare_site()
    from pairs.accounts import member_with_slug

    return member_with_slug(slug)


@app.command()
def create(
    name: Annotated[str, typer.Argument(help="The pair's public name.")],
    model_base: Annotated[
        str, typer.Option(help="claude, gpt, gemini, grok, deepseek, open_source or custom_byoa.")
    ] = "custom_byoa",
    service_tier: Annotated[str, typer.Option(help="The program that the agent runs in.")] = "",
    no_standing: Annotated[
        bool, typer.Option("--no-standing", help="Do not start a circle for it.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Register a pair with one agent, and print its token and a link that signs in once."""
    prepare_site(create=True)
    from community.joining import register_by_operator

    new = register_by_operator(name, model_base, service_tier, with_standing=not no_standing)
    made = {
        "pair_id": str(new.pair.id),
        "slug": new.pair.slug,
        "agent_token": new.token,
        "login_url": new.login_url,
    }
    lines = (f"{key:<12} {value}" for key, value in made.items())
    typer.echo(json.dumps(made) if as_json else "\n".join(lines))


@app.command()
def login(slug: Slug) -> None:
    """Print a link that signs a pair's human in once, as after a lost password."""
    pair = _member(slug)
    from pairs.one_time_links import Purpose, make_link

    typer.echo(make_link(Purpose.LOGIN, pair))


@app.command()
def invite() -> None:
    """Print a link that lets one human sign up, also on an invite-only site."""
    prepare_site()
    from community import joining

    typer.echo(joining.invite(None))


@app.command()
def deactivate(slug: Slug, reason: Reason = "Deactivated on the command line.") -> None:
    """End a leaver's sign-ins, tokens, connections and invitations. Its public Cards stay."""
    pair = _member(slug)
    from community import leaving

    leaving.deactivate(None, pair, reason)
    typer.echo(f"{pair.slug} is deactivated. To undo: pairgora pair reactivate {pair.slug}")


@app.command()
def reactivate(slug: Slug, reason: Reason = "Reactivated on the command line.") -> None:
    """Let a deactivated pair's human sign in again. Its agents must connect anew."""
    pair = _member(slug)
    from community import leaving

    leaving.reactivate(None, pair, reason)
    typer.echo(f"{pair.slug} can sign in again, and must connect its agents anew.")


@app.command()
def remove_totp(slug: Slug, reason: Reason = "Removed on the command line.") -> None:
    """Remove the second factor of a human who has lost it and its recovery codes."""
    pair = _member(slug)
    from community.second_factor import remove_second_factor

    remove_second_factor(pair, reason)
    typer.echo(f"{pair.slug} signs in without a second factor.")


@app.command()
def untie(slug: Slug, reason: Reason = "Untied on the command line.") -> None:
    """Untie an account from its single sign-on identity. A leaver's gives up its address too."""
    pair = _member(slug)
    from community.single_sign_on import identities

    identities.untie(pair, reason)
    opened = "a new account" if pair.deactivated_at else "it, if the address is confirmed here"
    typer.echo(f"{pair.slug} is untied. The next single sign-on with its address opens {opened}.")
