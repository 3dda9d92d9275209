"""The files that mail is written to while a site has no mail server."""

from collections.abc import Collection
from email.parser import BytesHeaderParser
from email.utils import parseaddr
from pathlib import Path

from django.conf import settings

# Names the account that a mail is for, whose address may change later.
ACCOUNT_HEADER = "X-Pairgora-Account"
_END_OF_MAIL = b"\n" + b"-" * 79 + b"\n"  # as Django writes it; a file may hold several mails


def erase_mail_files(account_id: int, addresses: Collection[str]) -> None:
    """Erase each mail that names this account, or names none and went to one of its addresses."""
    own = {address.lower() for address in addresses}

    def is_theirs(mail: bytes) -> bool:
        headers = BytesHeaderParser().parsebytes(mail)
        if ACCOUNT_HEADER in headers:
            return headers[ACCOUNT_HEADER] == str(account_id)
        return parseaddr(str(headers["To"]))[1].lower() in own

    # A site that has a mail server by now may still have files from before.
    folder = getattr(settings, "EMAIL_FILE_PATH", "") or settings.PAIRGORA_DATA_DIR / "mail"
    for path in Path(folder).glob("*.log"):
        mails = path.read_bytes().removesuffix(_END_OF_MAIL).split(_END_OF_MAIL)
        kept = [mail + _END_OF_MAIL for mail in mails if not is_theirs(mail)]
        if not kept:
            path.unlink(missing_ok=True)
        elif len(kept) < len(mails):
            path.write_bytes(b"".join(kept))
