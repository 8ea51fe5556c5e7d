"""What a batch and a course share: adjustments, rulings, which result counts, and regrading."""
