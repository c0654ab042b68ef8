"""The comparisons of `pqrig compare`. Each is a function that returns its figures."""
