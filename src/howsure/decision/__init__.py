"""From a fit and a claim to a verdict; evidence, stopping and planned tests."""
