"""How the trials were collected, and so what they are worth in independent ones."""
