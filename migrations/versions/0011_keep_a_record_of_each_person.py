"""Give each series and each person a record, and join every run and line of the ledger to its person."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from typing import Any
from unicodedata import normalize

import sqlalchemy as sa
from alembic import op
from alembic.operations import BatchOperations

revision = "0011"
down_revision = "0010"

Row = dict[str, Any]
JSON = sa.JSON(none_as_null=True)
ENDINGS = ("finished", "declined", "failed_check")


def upgrade() -> None:
    _add_tables_and_columns()
    tables = sa.MetaData()
    tables.reflect(op.get_bind())
    studies = _studies(tables.tables)
    _fill_series(tables.tables, studies)
    _fill_people(tables.tables, studies)
    _fill_money(tables.tables, studies)
    _constrain_and_drop()


def _add_tables_and_columns() -> None:
    op.create_table(
        "series",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("session_names", JSON, nullable=False),
        sa.Column("deleted_rules", JSON, nullable=False),
        sa.Column("live_people", sa.Integer(), nullable=False),
        sa.Column("rehearsal_people", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_series")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "person",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("series_id", sa.Integer(), nullable=False),
        sa.Column("rehearsal", sa.Boolean(), nullable=False),
        sa.Column("external_id", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=True),
        sa.Column("variant", sa.Text(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=True),
        sa.Column("is_withdrawn", sa.Boolean(), nullable=False),
        sa.Column("mark", sa.Text(), nullable=False),
        sa.Column("past_sessions", JSON, nullable=False),
        sa.Column("former_names", JSON, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_person")),
        sa.ForeignKeyConstraint(
            ["series_id"], ["series.id"], name=op.f("fk_person_series_id"), ondelete="CASCADE"
        ),
        *(
            sa.UniqueConstraint(*columns, name=op.f(f"uq_person_{'_'.join(columns)}"))
            for columns in (
                ["series_id", "rehearsal", "key", "variant"],
                ["series_id", "rehearsal", "number"],
            )
        ),
        sqlite_autoincrement=True,
    )
    for table in "run", "withdrawal", "payment":
        op.add_column(table, sa.Column("person_id", sa.Integer()))
    for table, column in ("run", "lost_ending"), ("withdrawal", "lost_ending"), ("job", "started_by"):
        op.add_column(table, sa.Column(column, sa.Text(), nullable=False, server_default=""))
    for table, column in ("batch", "is_on_word"), ("study", "was_deleted"):
        op.add_column(table, sa.Column(column, sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("study", sa.Column("repeated_deletions", sa.Integer()))
    for table in "run", "study":
        op.add_column(table, sa.Column("mark", sa.Text(), nullable=False, server_default=""))
    op.add_column("finding", sa.Column("run_id", sa.Integer()))


def _rows(table: sa.Table, *columns: str) -> list[Row]:
    query = sa.select(*table.c[columns] if columns else table.c).order_by(table.c.id)
    return [dict(row) for row in op.get_bind().execute(query).mappings()]


def _update(table: sa.Table, changes: dict[int, Row]) -> None:
    """Set the given columns of the rows with the given IDs."""
    if changes:
        rows = [values | {"row_id": row_id} for row_id, values in changes.items()]
        op.get_bind().execute(table.update().where(table.c.id == sa.bindparam("row_id")), rows)


def _insert(table: sa.Table, values: Row) -> int:
    return op.get_bind().execute(table.insert().returning(table.c.id), values).scalar_one()


def _studies(tables: Any) -> dict[int, Row]:
    """Return each study with its latest `enrolment`, and all the `currencies` that it has had."""
    studies = {row["id"]: row | {"enrolment": {}, "currencies": set()} for row in _rows(tables["study"])}
    for row in sorted(
        _rows(tables["revision"], "study_id", "number", "settings"), key=lambda row: row["number"]
    ):
        studies[row["study_id"]]["enrolment"] = row["settings"].get("enrolment", {})
        studies[row["study_id"]]["currencies"].add(row["settings"]["pay"]["currency"])
    log = tables["log_entry"]
    restored = set(
        op.get_bind().scalars(sa.select(log.c.study).where(log.c.action.startswith("restored the study")))
    )
    return {key: study | {"was_restored": study["name"] in restored} for key, study in studies.items()}


def _mark(*facts: object) -> str:
    """Return a name for the list of deletions, which is the same whenever a backup is migrated."""
    return sha256(" ".join(map(str, facts)).encode()).hexdigest()


def _fill_series(tables: Any, studies: dict[int, Row]) -> None:
    """Give each study its series. A later session held the first one's ID, and the first held nothing."""
    linked = defaultdict(list)
    for study in studies.values():
        linked[study["series_id"] or study["id"]].append(study)
    for sessions in linked.values():
        names: list[str] = []
        for study in sorted(sessions, key=lambda study: bool(study["enrolment"].get("follows"))):
            names += [name for name in (study["enrolment"].get("follows"), study["name"]) if name]
        counts = {
            f"{mode}_people": max(study[f"{mode}_arrivals"] for study in sessions)
            for mode in ("live", "rehearsal")
        }
        series_id = _insert(
            tables["series"], counts | {"deleted_rules": {}, "session_names": list(dict.fromkeys(names))}
        )
        for study in sessions:
            study["series_id"] = series_id
    _update(
        tables["study"],
        {
            study["id"]: {"series_id": study["series_id"], "mark": _mark("study", study["yoke_seed"])}
            for study in studies.values()
        },
    )


def _key(external_id: str) -> str:
    return normalize("NFKC", normalize("NFKC", external_id).casefold())


def _joined(runs: list[Row], withdrawals: list[Row], studies: dict[int, Row]) -> list[Row]:
    """Return the people, and note each row's on it. The rows of one ID are one person, with a row a study."""
    namesakes: dict[tuple[int, bool, str, str], list[Row]] = defaultdict(list)
    for row in *sorted(runs, key=lambda run: run["number"]), *withdrawals:
        is_preview = row.get("identity", row["prolific_pid"].lower()) != row["prolific_pid"].lower()
        place = studies[row["study_id"]]["series_id"], row["rehearsal"], _key(row["prolific_pid"])
        people = namesakes[*place, row["session_id"] if is_preview else ""]
        free = [person for person in people if row["study_id"] not in person["rows"]]
        if not free:
            variant = row["session_id"] if is_preview else f"#{len(people)}" if people else ""
            people.append({"place": place, "variant": variant, "number": row.get("number"), "rows": {}})
        same_pseudonym = (person for person in free if person["number"] == row.get("number"))
        row["person"] = next(same_pseudonym, free[0] if free else people[-1])
        row["person"]["rows"][row["study_id"]] = row
    return [person for people in namesakes.values() for person in people]


def _was_lost(withdrawal: Row, study: Row) -> bool:
    """Return whether a restore lost the run. Once such a person was given a bonus, only this showed it."""
    has_earned_nothing = withdrawal["stage"] == "finished" and not withdrawal["bonus_pennies"]
    is_on_prolific = study["enrolment"].get("source", "prolific") == "prolific"
    return withdrawal["hold"] == "lost" or (has_earned_nothing and is_on_prolific and study["was_restored"])


def _fill_people(tables: Any, studies: dict[int, Row]) -> None:
    columns = "id", "study_id", "rehearsal", "number", "prolific_pid", "identity", "session_id"
    runs, withdrawals = _rows(tables["run"], *columns), _rows(tables["withdrawal"])
    taken = set()
    for person in sorted(_joined(runs, withdrawals, studies), key=lambda person: person["number"] or 0):
        (series_id, rehearsal, key), number, rows = (
            person["place"],
            person["number"],
            [*person["rows"].values()],
        )
        if number and (series_id, rehearsal, number) in taken:
            number = _next_number(tables["series"], series_id, rehearsal)
        taken.add((series_id, rehearsal, number))
        is_withdrawn = not (number or all(_was_lost(row, studies[row["study_id"]]) for row in rows))
        keeps_id = not is_withdrawn or any(_needs_id(row, studies[row["study_id"]]) for row in rows)
        values = {
            "series_id": series_id,
            "rehearsal": rehearsal,
            "external_id": rows[0]["prolific_pid"] if keeps_id else "",
            "key": key if keeps_id else None,
            "variant": person["variant"],
            "number": number,
            "is_withdrawn": is_withdrawn,
            "mark": _mark("person", studies[rows[0]["study_id"]]["yoke_seed"], number, rows[0]["id"]),
            "past_sessions": {},
            "former_names": sorted(
                {f"p{row['number']:04d}" for row in rows if row.get("number", number) != number}
            ),
        }
        person["id"] = _insert(tables["person"], values)
    for table, rows in ("run", runs), ("withdrawal", withdrawals):
        _update(tables[table], {row["id"]: {"person_id": row["person"]["id"]} for row in rows})
    # The lists of withdrawals that exist name each run in this way.
    _update(
        tables["run"],
        {run["id"]: {"mark": _mark(studies[run["study_id"]]["yoke_seed"], run["identity"])} for run in runs},
    )
    _join_ledger(
        tables, [run for run in runs if run["identity"] == run["prolific_pid"].lower()] + withdrawals
    )
    run_ids = {(run["study_id"], run["rehearsal"], run["number"]): run["id"] for run in runs}
    _update(
        tables["finding"],
        {
            row["id"]: {"run_id": run_ids.get((row["study_id"], row["rehearsal"], row["run_number"]))}
            for row in _rows(tables["finding"])
        },
    )


def _next_number(series: sa.Table, series_id: int, rehearsal: bool) -> int:
    counter = series.c["rehearsal_people" if rehearsal else "live_people"]
    raised = series.update().where(series.c.id == series_id).values({counter: counter + 1})
    return op.get_bind().execute(raised.returning(counter)).scalar_one()


def _needs_id(withdrawal: Row, study: Row) -> bool:
    """Return whether Prolific's blocklist needs the person's ID, or money that is still to be paid."""
    owed = max(withdrawal["bonus_pennies"], withdrawal["granted_pennies"]) - withdrawal["entered_pennies"]
    return study["enrolment"].get("source", "prolific") == "prolific" or (
        owed > 0 and not withdrawal["is_refused"]
    )


def _join_ledger(tables: Any, payees: list[Row]) -> None:
    owners = {(row["study_id"], row["rehearsal"], row["prolific_pid"]): row["person"]["id"] for row in payees}
    _update(
        tables["payment"],
        {
            line["id"]: {"person_id": owners[line["study_id"], line["rehearsal"], line["prolific_pid"]]}
            for line in _rows(tables["payment"])
        },
    )
    _update(
        tables["batch"],
        {
            batch["id"]: {
                "left_out": {
                    str(owners[batch["study_id"], batch["rehearsal"], external_id]): pennies
                    for external_id, pennies in batch["left_out"].items()
                }
            }
            for batch in _rows(tables["batch"])
        },
    )


def _fill_money(tables: Any, studies: dict[int, Row]) -> None:
    op.execute("UPDATE batch SET is_on_word = true WHERE delivery = 'sent' AND earlier_bonuses IS NULL")
    op.execute(f"""
        UPDATE run SET lost_ending = 'possible' FROM study
        WHERE study.id = run.study_id AND run.arrived_at < study.backup_at
        AND NOT run.rehearsal AND run.hold != 'preview' AND run.stage NOT IN {ENDINGS}""")
    for study in studies.values():
        if draft := study["prolific_draft"]:
            # A draft did not say its currency, so its cost is kept only where there can be no doubt.
            currency, *others = study["currencies"]
            known = {"cost": None} if others else {"sent": draft["sent"] | {"currency": currency}}
            _update(tables["study"], {study["id"]: {"prolific_draft": draft | known}})


@contextmanager
def _altering(table: str, counts_on: bool = False) -> Iterator[BatchOperations]:
    """On SQLite this makes the table anew. One that `counts_on` must still never give an old ID again."""
    bind = op.get_bind()
    keeps_count = counts_on and bind.dialect.name == "sqlite"
    last = keeps_count and bind.scalar(sa.text(f"SELECT seq FROM sqlite_sequence WHERE name = '{table}'"))
    with op.batch_alter_table(table, table_kwargs={"sqlite_autoincrement": counts_on}) as altered:
        yield altered
    if last:
        op.execute(f"DELETE FROM sqlite_sequence WHERE name = '{table}'")
        op.execute(f"INSERT INTO sqlite_sequence VALUES ('{table}', {last})")


def _name_the_person(table: BatchOperations, name: str) -> None:
    table.alter_column("person_id", existing_type=sa.Integer(), nullable=False)
    table.create_foreign_key(op.f(f"fk_{name}_person_id"), "person", ["person_id"], ["id"])
    table.create_index(op.f(f"ix_{name}_person_id"), ["person_id"])
    table.drop_column("prolific_pid")
    if name != "payment":
        columns = ["study_id", "rehearsal", "person_id"]
        table.create_unique_constraint(op.f(f"uq_{name}_{'_'.join(columns)}"), columns)


def _constrain_and_drop() -> None:
    with _altering("study", counts_on=True) as study:
        study.alter_column("series_id", existing_type=sa.Integer(), nullable=False)
        study.create_foreign_key(
            op.f("fk_study_series_id"), "series", ["series_id"], ["id"], ondelete="CASCADE"
        )
        study.create_index(op.f("ix_study_series_id"), ["series_id"])
        study.drop_column("live_arrivals")
        study.drop_column("rehearsal_arrivals")
    with _altering("run", counts_on=True) as run:
        for columns in "secret", "study_id_rehearsal_identity", "study_id_rehearsal_number":
            run.drop_constraint(op.f(f"uq_run_{columns}"), type_="unique")
        _name_the_person(run, "run")
        run.drop_column("identity")
        run.drop_column("number")
        run.alter_column("secret", new_column_name="browser")
    op.create_index(op.f("ix_run_browser"), "run", ["browser"])
    with _altering("withdrawal") as withdrawal:
        withdrawal.drop_constraint(op.f("uq_withdrawal_study_id_rehearsal_prolific_pid"), type_="unique")
        _name_the_person(withdrawal, "withdrawal")
    with _altering("payment") as payment:
        payment.drop_index(op.f("ix_payment_study_id_rehearsal_prolific_pid"))
        _name_the_person(payment, "payment")
    with _altering("finding") as finding:
        finding.create_foreign_key(op.f("fk_finding_run_id"), "run", ["run_id"], ["id"], ondelete="CASCADE")
        finding.create_index(op.f("ix_finding_run_id"), ["run_id"])
        finding.drop_column("run_number")
