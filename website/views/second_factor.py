"""The prompt for the second factor's code."""

from allauth.account.internal.stagekit import clear_login, unstash_login
from allauth.mfa.base.views import authenticate
from allauth.mfa.utils import is_mfa_enabled
from django.contrib import messages
from django.http import HttpRequest, HttpResponse


def code_prompt(request: HttpRequest) -> HttpResponse:
    """Ask for the code, or start the sign-in again if the second factor was removed meanwhile.

    allauth would send the browser back and forth between this page and the sign-in.
    """
    waiting = unstash_login(request, peek=True)
    if waiting and waiting.user and not is_mfa_enabled(waiting.user):
        clear_login(request)
        messages.info(request, "Your second factor has been removed. Sign in again without it.")
    response: HttpResponse = authenticate(request)
    return response
