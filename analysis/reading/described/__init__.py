"""What each column means: its type, codes, labels and scale."""
