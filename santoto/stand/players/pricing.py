"""The best prices for any scarcity of grill and cider, worked out from the demand model."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from santoto.stand.names import INGREDIENTS, PRODUCTS
from santoto.stand.rules import Rules
from santoto.stand.service import needs

Floats = NDArray[np.float64]

GRILL_LEVELS, CIDER_LEVELS = 32, 9
CIDER_STEP = 0.5  # each level adds this share of a bottle's cost; level 2 is the cost itself
# The columns of a price table: three prices, then what one passer-by takes on average.
CUSTOMERS, TXISTORRA, BREAD, CIDER, ITEMS = range(3, 8)


def price_table(rules: Rules, mix: dict[str, float], customer_weight: float) -> Floats:
    """For each cider level and grill level, the prices that earn most, and the demand at them.

    A level is a shadow price: what using a little more of that resource is taken to cost. The
    grill's is charged for each strip, and `customer_weight` times for each customer's staff.
    """
    shares = np.array(list(mix.values()))
    items = np.array([[order.split("+").count(product) for product in PRODUCTS] for order in mix])
    columns = ("server", *INGREDIENTS, "preparer")
    uses = np.array([[needs(rules, order).get(name, 0) for name in columns] for order in mix])
    rivals = np.array([rules.rival_prices[product] for product in PRODUCTS])

    scarce = uses[:, 1] + customer_weight * uses[:, 0]
    unit = (shares @ items @ rivals) / max(shares @ scarce, 1e-9)
    grill = (np.geomspace(0.25, 3, GRILL_LEVELS) - 0.25) * unit
    cider = np.arange(CIDER_LEVELS) * CIDER_STEP * rules.costs["cider"]
    food = uses[:, 1] * rules.costs["txistorra"] + uses[:, 2] * rules.costs["bread"]
    costs = food + grill[:, None] * scarce + cider[:, None, None] * uses[:, 3]

    def joining(prices: Floats) -> Floats:
        ratio = np.maximum(prices @ items.T, 1e-6) / (items @ rivals)
        if not rules.fixed_crowd:
            ratio = (prices @ (shares @ items) / (shares @ items @ rivals))[..., None]
        within_reach = (ratio <= rules.max_ratio) | (not rules.fixed_crowd)
        return np.asarray(shares * within_reach / (1 + rules.rivals * ratio**rules.elasticity))

    prices = np.broadcast_to(rivals, (CIDER_LEVELS, GRILL_LEVELS, 3))
    # Where only the mean ticket matters, prices keep the rivals' proportions.
    directions = [np.ones(3)]
    if rules.fixed_crowd:
        directions.extend(np.eye(3))
    for reach in (3.0, 1.5, 1.3, 1.15, 1.07, 1.03, 1.01):
        for direction in directions:
            factors = np.geomspace(1 / reach, reach, 13)[:, None, None, None] ** direction
            tried = prices * factors
            profit = (joining(tried) * (tried @ items.T - costs)).sum(axis=-1)
            prices = np.take_along_axis(tried, profit.argmax(axis=0)[None, ..., None], 0)[0]
    return np.concatenate([prices, joining(prices) @ uses], axis=-1)
