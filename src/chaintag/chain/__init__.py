"""Inference on linear chains, over integers and matrices. docs/algorithms.md has the equations.

    score(path) = start[path[0]] + Σ emissions[t, path[t]]
                + Σ transitions[path[t - 1], path[t]] + end[path[-1]]

`emissions` has a row for each token. A row has one number for each label, and is padded to
`width`, a whole number of SIMD vectors. `inference.LinearChain` is the way in.
"""
