"""Named-entity recognition with linear-chain CRFs and structured SVMs."""
