"""How often are my case-by-case decisions wrong?"""

from howsure.analyses.score import view
from howsure.analyses.score.function import score

__all__ = ["score", "view"]
