"""Pose files and MOTChallenge text, read as recordings and written back.

`poses.read_poses` reads any pose file and `jsonl.write_frame` writes one; `mot` reads detections and writes tracks.
"""
