"""Features that tell when a message came, and not what it is.

A mailbox holds years of good mail but only weeks of Junk. Whatever is new since then, such as a
banner or this year's number, is in all the spam and in little of the ham, and would look like spam.
"""

import numpy as np

from filterd_training.arrays import Labels, Singles

# In standard deviations: how much commoner a feature has become, and the doubt about its ratio.
_SURELY_NEW, _DOUBT = 3, 1.5
_LEAST_SEEN = 2


def is_lopsided(spam: Labels, recent: Labels) -> bool:
    """Whether most of a class is older than the period that both cover, though not all of it."""
    return 0 < min(float(recent[members].mean()) for members in (spam, ~spam)) < 0.5


def ratio_bounds(ever: Singles, lately: Singles, spam: Labels, recent: Labels) -> Singles:
    """A feature that has grown common may count only as far as the shared period bears it out.

    `ever` and `lately` count the messages with each feature, in a row for spam and one for ham.
    """
    sizes = np.array([[members.sum(), (members & recent).sum()] for members in (spam, ~spam)])
    expected = ever * (sizes[:, 1:] / sizes[:, :1]).astype(np.float32)
    has_grown = (lately >= _LEAST_SEEN) & (lately > expected + _SURELY_NEW * np.sqrt(expected))
    new = np.flatnonzero(has_grown[0] | has_grown[1])
    smoothed = lately[:, new] + 0.5
    log_ratio = np.abs(np.diff(np.log(smoothed / sizes[:, 1:]), axis=0)[0])
    bounds = np.full(ever.shape[1], np.inf, np.float32)
    bounds[new] = np.maximum(log_ratio - _DOUBT * np.sqrt((1 / smoothed).sum(axis=0)), 0)
    return bounds
