"""What a pod is charged for what it asks of its node: some resources are free, and some are paid for in others."""

from roadstead.api.kueue.configuration import Resources
from roadstead.api.quantity import parse_quantity
from roadstead.scheduling.accounting import Amounts, total_of


def charge_for(requests: Amounts, settings: Resources) -> Amounts:
    asked = {name: n for name, n in requests.items() if not name.startswith(settings.exclude_resource_prefixes)}
    kept, made = dict(asked), []
    for rule in settings.transformations:
        if rule.input in asked:
            amount = asked[rule.input] * asked.get(rule.multiply_by, 1)
            made.append({output: amount * parse_quantity(factor) for output, factor in rule.outputs.items()})
            if rule.strategy == "Replace":
                kept.pop(rule.input, None)
    # A negative factor is an allowance. It can cancel other outputs, but never what the pod itself asks for.
    return total_of([kept, {output: amount * (amount > 0) for output, amount in total_of(made).items()}])
