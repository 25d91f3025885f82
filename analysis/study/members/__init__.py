"""What a fitted model draws on: published models, learners and revisions."""
