"""Tries each shape of export, and keeps the one that the data bears out."""

from dataclasses import replace

from kbeval.drafting.arms import clear_arms
from kbeval.drafting.lists import find_order
from kbeval.drafting.outcomes import as_outcome
from kbeval.drafting.plan import Remark
from kbeval.drafting.shapes.assigned import shape_of_assigned
from kbeval.drafting.shapes.candidates import with_impressions, with_lists
from kbeval.drafting.shapes.kinds import among, kind_columns, rows_of
from kbeval.drafting.shapes.looking import Cut, Looker
from kbeval.drafting.shapes.shape import Shape
from kbeval.drafting.shapes.shown import shape_of_shown, time_of_elements
from kbeval.model import vocabulary as words
from kbeval.model.quoting import spell
from kbeval.model.text import join


def guess_shape(looker: Looker) -> Shape | None:
    """None for a flat log that needs no shaping."""
    shape = _with_outcome(looker) or _without_outcome(looker)
    if looker.tables and not (shape and shape.events):
        shape = shape or Shape(Cut())
        question = (
            f"Which keys tie {join(map(spell, looker.tables))} to the log? The log is what was"
            " shown or assigned, and --table names what users did. For a catalogue, use --join."
        )
        offer = f"# column outcome = any(from: {spell(looker.tables[0])}, on: KEY = THEIR_KEY)"
        shape.questions.append(Remark(question, offer))
        shape.doubt = "the log's own outcome?", "Is this the outcome after all? If so, bind it."
    return shape or (Shape(Cut()) if any(looker.inside(None)) else None)


def _with_outcome(looker: Looker) -> Shape | None:
    columns = looker.flat(None).columns
    position, list_id = find_order(columns)
    cuts = [*with_impressions(looker, position, list_id), *([Cut()] if looker.tables else [])]
    is_flat = position and list_id and position.words & words.POSITION_WORDS
    is_trial = clear_arms(columns) and any(as_outcome(c) for c in columns if not c.is_text)
    lists = () if is_flat else with_lists(looker)
    # A user's row may list what she saw, and is still a row of the experiment.
    shown = (cut for cut in lists if not is_trial or words.words_of(cut.lists[0]) & words.SHOWN)
    found: list[Shape] = []
    for cut in [*shown, *cuts]:
        if found and cut.unnest and found[0].cut.unnest:
            continue  # the likeliest list that has an outcome is the one
        shape = shape_of_shown(looker, cut)
        is_guess = shape and shape.doubt and not (cut.unnest or looker.tables)
        found += [shape] if shape and shape.events and not is_guess else []
    best = max(found, key=lambda shape: shape.events, default=None)
    return best or (None if position else shape_of_assigned(looker))


def _without_outcome(looker: Looker) -> Shape | None:
    """A list of events, or else a list whose outcome the user has to name."""
    columns = looker.flat(None).columns
    if find_order(columns)[0] or clear_arms(columns) or any(map(as_outcome, columns)):
        return None
    for cut in with_lists(looker):
        look = looker.look(cut)
        if look and time_of_elements(look):
            for kind in kind_columns(c for c in look.columns if c.name in look.elements)[:1]:
                commonest = among(kind, [kind.levels[rows_of(kind).argmax()]])
                cut = replace(cut, rows=" and ".join(filter(None, (cut.rows, commonest))))
                return Shape(
                    cut, spent={kind.name: "it chooses the rows", look.index or "": "a count"}
                )
            return Shape(cut, spent={look.index or "": "a count"})
        if cut.lists[0] in looker.inside(None).lists and (shape := shape_of_shown(looker, cut)):
            return shape
    return None
