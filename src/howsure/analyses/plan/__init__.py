"""How many trials do I need, and how does that test behave?"""

from howsure.analyses.plan import view
from howsure.analyses.plan.function import plan

__all__ = ["plan", "view"]
