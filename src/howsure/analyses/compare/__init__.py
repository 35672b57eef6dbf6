"""Which rate is higher, and by how much?"""

from howsure.analyses.compare import view
from howsure.analyses.compare.function import compare

__all__ = ["compare", "view"]
