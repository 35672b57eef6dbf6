"""When did the rate change, and what is it now?"""

from howsure.analyses.trend import segments_view, view
from howsure.analyses.trend.function import trend

__all__ = ["segments_view", "trend", "view"]
