"""Learning by minimising a potential: Eqs. 13–16."""
