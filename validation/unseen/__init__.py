"""Right and faulty ports that a language model wrote from the manual alone."""

from .entry import Entry
from .faulty import FAULTY
from .sound import SOUND

__all__ = ["FAULTY", "SOUND", "Entry"]
