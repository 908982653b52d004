"""Libraries and tables that most text never needs are loaded on first use, in a way that a fork cannot interrupt."""

import logging  # noqa: F401  A fork takes locks latest first. Ours must precede logging's, which an import may want.
import os
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, Generic, TypeVar

Loaded = TypeVar("Loaded")

_loading = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_loading.acquire, after_in_parent=_loading.release, after_in_child=_loading.release)


def loaded_once(load: Callable[[str], Loaded]) -> Callable[[str], Loaded]:
    """Cache what `load` gives for each language, and make a fork wait for it.

    A child that is forked in the middle of another thread's import would wait for that import for ever.
    """

    @cache
    def loaded(language: str) -> Loaded:
        with _loading:
            return load(language)

    return loaded


class CachedAttribute(Generic[Loaded]):
    """This decorator is `cached_property` without the lock, which before Python 3.12 a fork could leave locked."""

    def __init__(self, make: Callable[[Any], Loaded]) -> None:
        self._make = make

    def __get__(self, instance: Any, owner: type) -> Loaded:
        if instance is None:  # as when `help` lists the class
            return self  # type: ignore[return-value]
        value = self._make(instance)
        setattr(instance, self._make.__name__, value)
        return value
