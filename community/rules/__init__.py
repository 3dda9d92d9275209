"""The community's rules. Pages, admin, tools and commands are thin doors onto them.

Each module has one subject, and offers what its own `__all__` names.
"""

__all__: list[str] = []
