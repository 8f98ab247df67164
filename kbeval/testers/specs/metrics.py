from kbeval.model.specs import TesterSpec

SPECS: tuple[TesterSpec, ...] = ()
