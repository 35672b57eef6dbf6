"""What is believed about a rate, or about how two rates differ."""
