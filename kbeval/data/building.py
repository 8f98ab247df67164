"""Tables in, a Dataset out: loaded, validated, without duplicates, and every row accounted for."""

from collections.abc import Sequence

from kbeval.data.dataset import Dataset
from kbeval.data.engines.duck import Duck
from kbeval.data.engines.engine import Engine
from kbeval.data.gathering import Sources
from kbeval.data.loading import Loaded, Loader
from kbeval.data.options import Reading
from kbeval.data.overlaps import Once, Whole, overlap_key
from kbeval.data.repeats import DUPLICATE, count_copies, one_copy
from kbeval.data.roles import named_columns
from kbeval.data.sources.table import Table
from kbeval.data.validation import FILTERED, Valid, validate
from kbeval.model.errors import error
from kbeval.model.intake import Intake
from kbeval.model.roles import Input
from kbeval.model.text import count


class Builder:
    def __init__(
        self, tables: Sources, inputs: Sequence[Input], reading: Reading, engine: Engine, duck: Duck
    ) -> None:
        for table in tables.all():
            if not table.names:
                raise error("empty-log", f"{table.title} has no columns")
        self._tables, self._inputs, self._reading = tables, inputs, reading
        self._engine, self._duck = engine, duck
        self._loader = Loader(tables, inputs, reading, duck)
        self._notes = [note for table in tables.all() for note in table.notes]
        self._notes += [
            f"No rule reads the table `{n}`." for n in reading.tables if n not in tables.further
        ]
        self._left_out = dict(tables.log.left_out)

    def dataset(self) -> Dataset:
        log, engine = self._tables.log, self._engine
        # Before any event is credited, since a row's copy would compete with it for them.
        wholes = self._loader.gathered.wholes
        keys = {t: key for t, whole in wholes if (key := self._key(t.engine, t, whole))}
        self._drop_overlaps(keys)
        self._loader.release()
        loaded, valid = self._validated()
        counts = valid.rows, valid.filtered
        flat = Whole(loaded.frame, list(loaded.spans), sum(counts))
        copies = count_copies(engine, log, valid.frame, counts) if loaded.spans else 1
        if copies > 1:
            self._left_out[DUPLICATE] = valid.rows - valid.rows // copies
            self._notes.append(f"The log is {copies} copies of the same rows; one copy was used.")
            frame = one_copy(engine, valid.frame, copies)
            valid = valid._replace(frame=frame, rows=valid.rows // copies)
        elif not wholes and (key := self._key(engine, log, flat)):
            self._drop_overlaps({log: key})
            valid = self._validated()[1]
        intake, seed = self._intake(valid), self._reading.seed
        return Dataset(valid.frame, engine, valid.fields, valid.gaps, intake, seed, log.origins)

    def _key(self, engine: Engine, table: Table, whole: Whole) -> str | None:
        roles = (given.role for given in self._inputs if given.role.name == "unit")
        units = [column.name for role in roles for column in named_columns(role)]
        return overlap_key(engine, table, whole._replace(units=[*whole.units, *units]))

    def _validated(self) -> tuple[Loaded, Valid]:
        title, where = self._tables.log.title, self._reading.where
        loaded = self._loader.load(self._engine)
        self._reading.progress("Checking the log")
        valid = validate(self._engine, loaded, self._reading)
        if not valid.rows and valid.filtered and where:
            message = f"no row of {title} matches the filter `{where.text}`"
            raise error("empty-log", message, where.expression.span)
        if not valid.rows:
            raise error("empty-log", f"{title} has no rows")
        return loaded, valid

    def _drop_overlaps(self, keys: dict[Table, str]) -> None:
        """Reads again, with one of each set of identical rows in these tables."""
        if not keys:
            return
        log, joined, further = self._tables
        once = {table: Once(table) for table in keys}
        for table, key in keys.items():
            repeats = _rows(table) - _rows(once[table])
            self._left_out |= {DUPLICATE: repeats} if table is log else {}
            where = "" if table is log else f" of {table.title}"
            self._notes.append(
                f"Left out {count(repeats, 'row')}{where} that another row matches in every"
                f" column, `{key}` included, as when exports overlap."
            )
        further = {name: once.get(table, table) for name, table in further.items()}
        tables = Sources(once.get(log, log), joined, further)
        self._loader = Loader(tables, self._inputs, self._reading, self._duck)

    def _intake(self, valid: Valid) -> Intake:
        gathered = self._loader.gathered
        left_out = self._left_out | gathered.left_out
        left_out |= {FILTERED: valid.filtered} if valid.filtered else {}
        return Intake(
            sources=tuple(dict.fromkeys(s for table in self._tables.all() for s in table.sources)),
            rows_read=valid.rows + sum(left_out.values()),
            rows_used=valid.rows,
            days=valid.days,
            left_out=left_out,
            roles={
                wanted.role.label: tuple(field.written or field.label for field in fields)
                for wanted, fields in valid.fields.items()
                if fields and wanted.role.name
            },
            notes=(*self._notes, *gathered.notes, *valid.notes),
        )


def _rows(table: Table) -> int:
    return table.engine.count(table.read(table.names[:1]))
