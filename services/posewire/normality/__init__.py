"""Scores how unusual each person's movement is, from 0 to 1.

Unusual is not wrong: a score opens no incident by itself.
"""
