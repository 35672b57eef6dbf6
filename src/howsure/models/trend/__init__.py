"""A rate that changes over time: in steps, by a slow drift, or from period to period."""
