"""Regular expressions that are compiled at their first use. Compiling all of ours would delay each start."""

import re
from typing import Any, AnyStr, cast


class _Lazy:
    def __init__(self, source: Any, flags: int) -> None:
        self._arguments = source, flags

    def __getattr__(self, name: str) -> Any:
        """Called once for each method, which then costs what it does on a compiled pattern."""
        setattr(self, name, found := getattr(re.compile(*self._arguments), name))
        return found


def lazy_pattern(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Use its own methods: the functions of `re` do not take it."""
    return cast("re.Pattern[AnyStr]", _Lazy(source, flags))
