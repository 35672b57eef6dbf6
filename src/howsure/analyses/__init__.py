"""One module per question: a function, its result, and that result's view."""
