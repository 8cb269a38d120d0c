"""Joins poses into one track for each visit and camera, from geometry alone.

Fills short gaps and steadies joints, using only the past and a quarter second's wait.
"""
