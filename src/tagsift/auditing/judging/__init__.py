"""From scores, checks and a policy to verdicts and their figures."""
