"""Random statements, compared with the extension on and off."""
