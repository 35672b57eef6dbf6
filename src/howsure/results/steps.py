"""A rule as the arguments that ask for it again, for a result's next step."""

from howsure.decision.pair_rule import PairRule
from howsure.decision.rule import Rule
from howsure.decision.verdict import CONTEXTS
from howsure.options import Typed
from howsure.parsing import percent_text


def rule_arguments(rule: Rule | PairRule) -> dict[str, Typed]:
    """Only those that differ from their defaults."""
    arguments: dict[str, Typed | None]
    if isinstance(rule, Rule):
        arguments = {"claim": str(rule.claim)}
    else:
        arguments = {
            "better": None if rule.higher_is_better else "lower",
            "margin": percent_text(rule.margin) if rule.margin else None,
            "control_prior": None if rule.control_prior is rule.prior else rule.control_prior.spec,
        }
    arguments["prior"] = None if rule.prior.is_default else rule.prior.spec
    arguments["tau"] = None if rule.tau == CONTEXTS["confirmatory"] else percent_text(rule.tau)
    arguments["lot"] = rule.lot if isinstance(rule, Rule) else None
    return {name: value for name, value in arguments.items() if value is not None}
