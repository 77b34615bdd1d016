"""The arithmetic in floating point, written to be read beside the papers.

Values are in the golden model's units and nothing is rounded, so a model can run either way. The ranges of
inputs and elements belong to the algorithm, and are kept. Two innermost loops are compiled, for speed alone.
"""
