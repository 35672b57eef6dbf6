"""What every result can do: JSON, the report, the repeat command and shared wording."""
