"""Encrypting text that must be kept for a while, but not be readable in the database."""

from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac


def seal(text: str, key: str = "") -> str:
    """Encrypt the text. Decrypting it takes the site's secret key, and `key` too."""
    return _cipher(key).encrypt(text.encode()).decode()


def unseal(sealed: str, key: str = "") -> str | None:
    """Decrypt the text. Returns None if it was encrypted with other keys."""
    try:
        return _cipher(key).decrypt(sealed).decode()
    except InvalidToken:
        return None


def _cipher(key: str) -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("seal", key, algorithm="sha256").digest()))
