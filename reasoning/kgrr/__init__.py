"""Path-by-path reasoning, trained by REINFORCE."""
