"""What is the rate?"""

from howsure.analyses.estimate import view
from howsure.analyses.estimate.function import estimate

__all__ = ["estimate", "view"]
