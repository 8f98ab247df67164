"""Parameters that several testers share."""

from kbeval.model.roles import Kind
from kbeval.model.specs import Parameter

USER = Parameter(Kind.LABEL, "who saw the row; intervals go by it", required=False, role="user")
LIST = Parameter(Kind.LABEL, "the shown list that the row is in", required=False, role="list")
