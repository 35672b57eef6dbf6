"""One package per question: its function, its result, and that result's view and charts."""

QUESTIONS = {
    "estimate": "What is the rate?",
    "decide": "Does the claim hold, and what do I risk by acting now?",
    "compare": "Which rate is higher, and by how much?",
    "plan": "How many trials do I need, and how does that test behave?",
    "plan_compare": "How many trials does a test of two groups need?",
    "monitor": "Can I stop yet, however often I look?",
    "trend": "When did the rate change, and what is it now?",
    "predict": "How many events will the next trials bring?",
    "score": "How often are my case-by-case decisions wrong?",
    "prior": "What does this prior say?",
}
"""Each is a function of that name in `howsure`, a command, and a page of the app."""
