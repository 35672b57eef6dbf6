"""What does this prior say?"""

from howsure.analyses.prior import view
from howsure.analyses.prior.function import prior

__all__ = ["prior", "view"]
