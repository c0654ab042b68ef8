"""Finds, installs and builds the programs and sources that pqrig needs."""
