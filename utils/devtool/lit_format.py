"""lit's format of shell tests, which also finds those of test/Output.

lit passes over a folder of that name, as the place of its own temporary files.
"""

from __future__ import annotations

from typing import Any, Iterator

from lit.discovery import getTestsInSuite
from lit.formats import ShTest


class Format(ShTest):
    def getTestsInDirectory(  # noqa: N802
        self, suite: Any, path: tuple[str, ...], settings: Any, config: Any
    ) -> Iterator[Any]:
        yield from super().getTestsInDirectory(suite, path, settings, config)
        yield from getTestsInSuite(suite, (*path, "Output"), settings, {}, {})
