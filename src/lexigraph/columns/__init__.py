"""A table's extra columns: numbers, categories, codes and further texts."""
