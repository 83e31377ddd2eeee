"""model=auto: many simple sources of evidence, and a blender that learns how far to trust each."""
