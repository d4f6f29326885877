"""Routes for answers that are mostly zeros. Each proposes a support, which is then completed."""
