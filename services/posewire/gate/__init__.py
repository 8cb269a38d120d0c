"""The only way out of a site.

Checks each message against the closed schema, drops faces and masked people, rounds what is left and rebuilds it.
"""
