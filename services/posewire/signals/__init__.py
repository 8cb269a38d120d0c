"""Applies rules to tracks: dwell, a reach, and a hand going to the body afterwards.

Signals and scores add up to incidents. Every name and sentence describes a movement, never an intent.
"""
