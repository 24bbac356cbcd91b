"""The sweep engine: config → grid → blocks → parts → result file. It knows no physics."""
