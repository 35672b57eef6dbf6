"""CSV and its kin: finding the layout, and checking the rows."""
