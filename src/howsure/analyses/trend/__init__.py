"""When did the rate change, and what is it now?"""

from howsure.analyses.trend import view
from howsure.analyses.trend.function import trend

__all__ = ["trend", "view"]
