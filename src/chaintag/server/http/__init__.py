"""HTTP itself: who may call, uploads, refusals, and where the work runs."""
