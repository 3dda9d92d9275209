"""What the admin's first page shows."""

from community.rules.circles import lacks_circles
from community.rules.queues import Queue, staff_queues

__all__ = ["Queue", "overview"]


def overview() -> dict[str, object]:
    return {"queues": staff_queues(), "too_few_circles": lacks_circles()}
