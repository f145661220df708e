"""What every layer shares: errors, progress, settings and files."""
