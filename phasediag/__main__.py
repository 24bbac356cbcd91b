"""`python -m phasediag`, which batch scripts use so that they need no PATH."""

from phasediag.cli import main

main(prog_name="phasediag")
