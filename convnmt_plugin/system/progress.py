"""Long work reports how far it is, and the command that started it decides how to show that."""

from collections.abc import Callable

Listener = Callable[[float, str], None]
listeners: list[Listener] = []


def report(share: float, text: str) -> None:
    """Tell the newest listener, if there is one, that `share` of some work is done, from 0 to 1."""
    if listeners:
        listeners[-1](share, text)
