"""Exact Bayesian answers about pass/fail rates, in plain words.

Names load on first use, so that the command line imports only what its one command needs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
