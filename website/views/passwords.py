"""Changing a password."""

from typing import Any

from allauth.account.views import PasswordChangeView

from website.sign_in.adapters import came_by_login_link


class ChangePassword(PasswordChangeView):  # type: ignore[misc]
    """A login link is for a human who has lost the old password, so it stands in for that."""

    def get_form(self, form_class: Any = None) -> Any:
        form = super().get_form(form_class)
        if came_by_login_link(self.request):
            form.fields.pop("oldpassword", None)
        return form
