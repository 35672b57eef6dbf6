"""Can I stop yet, however often I look?"""

from howsure.analyses.monitor import groups_view, view
from howsure.analyses.monitor.function import monitor

__all__ = ["groups_view", "monitor", "view"]
