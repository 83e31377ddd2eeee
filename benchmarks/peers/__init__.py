"""Plain scripts on stock libraries. Each prints one line of JSON."""
