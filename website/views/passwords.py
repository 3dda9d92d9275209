"""Changing and resetting a password."""

from typing import Any

from allauth.account.forms import ResetPasswordForm
from allauth.account.models import EmailAddress
from allauth.account.views import PasswordChangeView, PasswordResetView

from website.sign_in.adapters import came_by_login_link


class ChangePassword(PasswordChangeView):  # type: ignore[misc]
    """Change the password. After a login link the old one, which is lost, is not asked for."""

    def get_form(self, form_class: Any = None) -> Any:
        form = super().get_form(form_class)
        if came_by_login_link(self.request):
            form.fields.pop("oldpassword", None)
        return form


class _ConfirmedAddressForm(ResetPasswordForm):  # type: ignore[misc]
    def clean_email(self) -> str:
        email: str = super().clean_email()
        confirmed = EmailAddress.objects.filter(email__iexact=email, verified=True)
        self.users = [address.user for address in confirmed if address.user.is_active]
        return email


class ResetPassword(PasswordResetView):  # type: ignore[misc]
    """Mails the link only to a confirmed address: a mistyped one is a stranger's mailbox."""

    form_class = _ConfirmedAddressForm
