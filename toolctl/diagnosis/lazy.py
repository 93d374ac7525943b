"""A cached property that is quick enough for every call and message of a large log."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from functools import cached_property as lazy
else:

    class lazy:  # noqa: N801
        """Before Python 3.12, `functools.cached_property` takes a lock on each first use."""

        def __init__(self, work):
            self._work, self._name = work, work.__name__

        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            value = self._work(instance)
            setattr(instance, self._name, value)
            return value


__all__ = ["lazy"]
