"""File formats, read as blocks of text of bounded size."""
