"""Can I stop yet, however often I look?"""

from howsure.analyses.monitor import view
from howsure.analyses.monitor.function import monitor

__all__ = ["monitor", "view"]
