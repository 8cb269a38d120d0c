"""The shapes that every service shares. Imports no service, and no video or image library."""
