"""From data and a prior to a fit."""
