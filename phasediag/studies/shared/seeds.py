from phasediag.sweep.seeds import generator as generator
