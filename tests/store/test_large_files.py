from sqlalchemy import delete

from polyarm.store import jobs
from polyarm.store.base import db
from polyarm.store.jobs import Job, JobFile


def test_file_in_parts_is_read_whole_or_not_at_all(database, monkeypatch):
    monkeypatch.setattr(jobs, "PART_BYTES", 4)
    monkeypatch.setattr(jobs, "PAUSE_S", 0)
    db.session.add(job := Job(rehearsal=False, kind="table", options={}))
    db.session.commit()
    files = {"a.csv": bytes(range(50)), "A.csv": b"12345678", "a_csv": b"12345", "empty": b""}
    for name, content in files.items():
        jobs.store_in_parts(job.id, name, content)
    assert {name: jobs.read_parts(job.id, name) for name in jobs.file_names(job.id)} == files
    db.session.execute(delete(JobFile).filter_by(name="a.csv//7"))
    assert jobs.read_parts(job.id, "a.csv") is None
    jobs.delete_in_parts(job.id)
    assert jobs.file_names(job.id) == []
