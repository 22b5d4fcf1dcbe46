"""The page of `chaintag label`, on which a person labels sentences or corrects them."""
