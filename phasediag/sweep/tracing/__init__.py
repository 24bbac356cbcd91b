"""Following the boundaries of a flag output over two axes.

`boundaries.trace_boundaries` takes these steps, and returns the `lines` that a result stores.

1. `plane` maps the frame to a unit square, and asks the study for flags. Every length is in its
   units, those in `tolerances` too. `grid_artifacts` clears the grid of flags that have no area.
2. `quartering` covers the square with cells. Their sides lie on tracks, which hold the `crossings`
   of boundaries as brackets. `bisection` narrows those, many in one call.
3. `chords` pairs up the crossings round each cell by straight lines that never meet, and
   `chord_checks` probes them.
4. A cell whose crossings do not pair up, or whose chords fail, is quartered, and its parts go back
   to step 2. `slivers` says where on the new tracks to look for thin bands.
5. `joining` chains the chords into lines. What is unpaired in the smallest cells is a junction.
"""
