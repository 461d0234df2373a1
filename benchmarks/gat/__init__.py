"""The tables of arXiv 2508.10587, and what `gat` and `csdi` reach under our own protocol."""
