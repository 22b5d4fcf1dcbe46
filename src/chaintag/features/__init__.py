"""Feature extraction, which turns tokens into the arrays that the chain scores."""
