"""Users' data files: pandas cuts the text into cells, and this decides which are points.

sheet     the file as a grid of cells, and the labels written back beside it
cells     what a cell holds, however its number is spelled
layout    where the header and the rows of data lie
suspects  numbers that may be no data: a header, a total or an ID
points    the choice of features, and `read_table`
"""
