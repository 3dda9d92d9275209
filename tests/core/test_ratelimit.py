"""Counting calls: what a refusal costs, the operator's scale, and a clock that was wrong."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from core.ratelimit import DAY, MINUTE, Rate, spend
from pairgora_common.errors import Refusal

pytestmark = pytest.mark.django_db

CALLS, JOINS = Rate(5, MINUTE, "calls a minute"), Rate(5, DAY, "joins a day")
both_kinds = pytest.mark.parametrize("rate", [CALLS, JOINS], ids=["minute", "day"])


def left(rate):
    for spent in range(100):
        try:
            spend(rate, "us")
        except Refusal:
            return spent
    return None


@both_kinds
def test_a_batch_that_does_not_fit_spends_nothing(rate):
    spend(rate, "us", 3)
    with pytest.raises(Refusal):
        spend(rate, "us", 3)
    assert left(rate) == 2


@pytest.mark.parametrize(("scale", "allowed"), [(3, 15), (0.5, 2), (0.01, 1)])
def test_an_operator_scales_the_limits(settings, scale, allowed):
    settings.PAIRGORA_RATE_LIMIT_SCALE = scale
    assert left(CALLS) == allowed
    with pytest.raises(Refusal, match=f"limit of {allowed} calls"):
        spend(CALLS, "us")


@both_kinds
def test_a_clock_that_was_ahead_locks_nobody_out(rate):
    with time_machine.travel(timezone.now() + timedelta(days=1)):
        assert left(rate) == 5
    assert left(rate) == 5
    with time_machine.travel(timezone.now() - timedelta(seconds=3)):  # another instance's clock
        assert left(rate) == 0
