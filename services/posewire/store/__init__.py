"""The only code that opens the database.

Keeps settings revisions, results and verdicts, writes each message once, and deletes what has expired.
"""
