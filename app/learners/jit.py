"""Compiling with Numba. The result is kept on disk if that works, and made afresh if not."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.dispatcher import Dispatcher
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(signature: Any = None, cache: bool = True, **options: Any) -> Callable[[Function], Function]:
    """Return a decorator that compiles a function: at once with a signature, else at first call."""

    def decorate(function: Function) -> Function:
        dispatcher = njit(nogil=True, **options)(function)
        if cache:
            with suppress(RuntimeError):  # neither the package's folder nor a home can be written to
                dispatcher._cache = _DispensableCache(function)
        if signature is not None:
            dispatcher.compile(signature)
            dispatcher.disable_compile()
        return dispatcher

    return decorate


def compiled_at_first_call(signature: Any) -> Callable[[Function], Function]:
    """Return a decorator that delays compiling until the first call, so that importing is quick.

    Only Python can call the decorated function.
    """

    def decorate(function: Function) -> Any:
        dispatcher = cache(lambda: compiled(signature)(function))
        return wraps(function)(lambda *arguments: dispatcher()(*arguments))

    return decorate


step = compiled(cache=False, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
"""A decorator for functions that only compiled code calls. They are cached inside their callers."""
small_step = compiled(
    cache=False, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False
)
"""Like `step`, for functions that allocate nothing and so need no reference counting."""


def _files_of(function: Any) -> set[str]:
    """Return the source files of a function and of the compiled functions that it calls."""
    used = (function.__globals__.get(name) for name in function.__code__.co_names)
    callees = (member.py_func for member in used if isinstance(member, Dispatcher))
    return {function.__code__.co_filename}.union(*map(_files_of, callees))


class _DispensableCache(FunctionCache):  # type: ignore[misc]
    """A cache that survives a full disk or a damaged file, at the cost of compiling again."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """Return the cache key, extended by a digest of the callees' source files.

        Numba watches only the function's own file, and would run an old callee after an upgrade.
        """
        sources = b"".join(Path(name).read_bytes() for name in sorted(_files_of(self._py_func)))
        return *super()._index_key(signature, codegen), sha256(sources).hexdigest()

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Load cached code without importing the compiler, or return None if the cache is damaged.

        Numba's own method imports it first, which takes a seventh of a usual fit.
        """
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, result: Any) -> None:
        try:
            super().save_overload(signature, result)
        except Exception as error:
            logging.getLogger("polyarm").info("Compiled code is not kept in %s: %s", self.cache_path, error)
