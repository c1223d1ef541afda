"""Long paths, chosen by Double DQN."""
