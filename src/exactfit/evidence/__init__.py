"""From what the routes found to a verdict. Nothing else makes a `Status`."""
