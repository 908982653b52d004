"""Trains the fast architecture's layers on a CPU through C++ kernels, each of which does a whole layer in one pass.

The modules of nn/ define what is computed. They hand over to these functions where `kernels_for` finds a library.
"""
