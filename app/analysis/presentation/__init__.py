"""How results are shown: the parts of a page, the look of a figure, and the files that they become."""
