"""From labelled data to a tagger. `train.train` is the way in."""
