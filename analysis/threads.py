"""Linear algebra on one thread, so that sums are taken in the same order on any machine."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache

from threadpoolctl import ThreadpoolController

_limiting = ContextVar[ThreadpoolController | None]("limiting", default=None)


@lru_cache(maxsize=1)
def _controller(modules: int) -> ThreadpoolController:
    """Finding the libraries takes longer than a small fit, so it is redone only after an import."""
    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """A context, or a decorator, within which the libraries imported so far use one thread."""
    controller = _controller(len(sys.modules))
    if _limiting.get() is controller:
        yield
        return
    token = _limiting.set(controller)
    try:
        with controller.limit(limits=1):
            yield
    finally:
        _limiting.reset(token)
