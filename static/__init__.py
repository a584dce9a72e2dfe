"""Scripts and styles, served as they are."""
