"""From rows to counts: what is an event, what is a total, and in what order."""
