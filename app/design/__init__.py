"""The study file: its schema, its texts and the presets."""
