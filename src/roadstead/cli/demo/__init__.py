"""`roadstead demo`: a story of two teams, played on a temporary cluster and told from what happens there."""
