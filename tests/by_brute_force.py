"""The value of data and the cheapest rule, straight from their definitions, with scipy.stats."""

import numpy as np
from scipy import stats


class World:
    """A Beta mixture as (weight, a, b), a claim low < p < high, and maybe a lot.

    A lot is (size of its unseen rest, fewest events and most events there that meet the claim).
    """

    def __init__(self, components, low=0.0, high=1.0, lot=None):
        self.components, self.low, self.high, self.lot = components, low, high, lot

    def joint(self, n):
        """For each count of events in n more trials: its chance, and that with a true claim."""
        k, chance, true = np.arange(n + 1), 0, 0
        for weight, a, b in self.components:
            each = weight * stats.betabinom.pmf(k, n, a, b)
            if self.lot is None:
                after = stats.beta(a + k, b + n - k)
                holds = after.cdf(self.high) - after.cdf(self.low)
            else:
                rest, fewest, most = self.lot
                more = np.arange(rest - n + 1)[:, None]
                inside = (k + more >= fewest) & (k + more <= most)
                holds = (stats.betabinom.pmf(more, rest - n, a + k, b + n - k) * inside).sum(0)
            chance, true = chance + each, true + each * holds
        return chance, true

    def fixed_cost(self, n, costs):
        chance, true = self.joint(n)
        return np.minimum(costs[0] * (chance - true), costs[1] * true).sum() + costs[2] * n

    def cheapest(self, looks, costs):
        """The expected cost, and for each look the action at each count: 1, -1, or 0 to go on."""
        wrong, missed, trial = costs
        actions, later = {}, None
        for n in looks[::-1]:
            chance, true = self.joint(n)
            accept, reject = wrong * (chance - true), missed * true
            cost, action = np.minimum(accept, reject), np.where(accept <= reject, 1, -1)
            if later is not None:
                m, ahead = later
                back = stats.hypergeom.pmf(np.arange(n + 1)[:, None], m, np.arange(m + 1), n)
                go_on = trial * (m - n) * chance + back @ ahead
                cost, action = np.minimum(cost, go_on), np.where(go_on < cost, 0, action)
            actions[n], later = action, (n, cost)
        return cost[0], actions
