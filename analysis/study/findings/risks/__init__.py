"""What happened to the patients at each level of predicted risk, and how firm the risks are."""
