"""Does the claim hold, and what do we risk by acting now?"""

from howsure.analyses.decide import view
from howsure.analyses.decide.function import decide

__all__ = ["decide", "view"]
