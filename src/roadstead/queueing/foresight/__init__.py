"""Answers users' questions about jobs that wait."""
