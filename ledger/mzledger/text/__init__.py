"""Text that came from users or models, and how it stays text wherever it is shown."""

from typing import TYPE_CHECKING

from mzledger.lazy import lazy_exports

if TYPE_CHECKING:
    from mzledger.text.escape import counted
    from mzledger.text.money import dollars
else:
    __getattr__, __dir__ = lazy_exports(globals())

__all__ = ["counted", "dollars"]
