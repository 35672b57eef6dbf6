"""The maths and the values it works on. No input or output happens here."""
