"""How many events will the next trials bring?"""

from howsure.analyses.predict import view
from howsure.analyses.predict.function import predict

__all__ = ["predict", "view"]
