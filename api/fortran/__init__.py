"""Generates the Fortran bindings from the tables in the directory above."""
