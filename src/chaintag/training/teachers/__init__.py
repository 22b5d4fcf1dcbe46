"""Teachers, which label raw text, and the student, a fast model that learns from them."""
