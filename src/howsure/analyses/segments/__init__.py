"""The same question, asked of every merchant, lot or model at once."""
