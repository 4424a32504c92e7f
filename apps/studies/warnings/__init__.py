"""Early warnings: who may fail a later subject."""
