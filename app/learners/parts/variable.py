"""+NAME weighs any variable of the arms. Its file is this one, with the variable's name filled in."""

SOURCE = """
from polyarm.learners import PER_ARM, Parameter

TITLE = "a weight of {name}"
PARAMETERS = {{"weight_{name}": Parameter(-100, 100, (0, 1.5), "weight of {name}", per="{name}")}}
NO_EFFECT = {{"weight_{name}": 0}}
READS = {{"{name}": PER_ARM}}


def logit(state, params, offer, arm):
    return params.weight_{name} * offer.{name}[arm]
"""
