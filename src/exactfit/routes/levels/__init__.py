"""Routes for many unknowns with few levels, such as the pixels of an image."""
