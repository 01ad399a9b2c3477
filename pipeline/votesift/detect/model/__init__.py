"""The likelihood: its parameters, and the messages of each kind of factor."""
