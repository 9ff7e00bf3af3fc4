"""What depends on the whole set: duplicates, labels, filters, the split, and the totals."""
