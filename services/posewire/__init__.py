"""Privacy-first pose streaming for retail stores."""
