"""Users' data files: pandas cuts the text into cells, and this decides which are points."""
