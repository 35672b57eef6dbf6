"""How many trials does a test of two groups need, and how does it behave?"""

from howsure.analyses.plan_compare import view
from howsure.analyses.plan_compare.function import plan_compare

__all__ = ["plan_compare", "view"]
