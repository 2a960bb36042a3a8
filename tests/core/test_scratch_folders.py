import os
import signal
import tempfile

import pytest

from cms.core.scratch_folders import scratch_folder
from cms.erasure import jobs


def left_by_a_killed_process(**where):
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            with scratch_folder(**where) as folder:
                (folder / "people.csv").write_text("Ada")
                os.write(writing, bytes(folder))
                os.kill(os.getpid(), signal.SIGKILL)
        finally:
            os._exit(1)
    os.waitpid(child, 0)
    with open(reading, "rb") as pipe:
        os.close(writing)
        return pipe.read()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_an_erasure_or_the_next_user_sweeps_what_a_killed_process_left(db, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(jobs, "compact_database", lambda: None)
    monkeypatch.setattr(jobs, "empty_write_ahead_log", lambda: True)
    with scratch_folder() as in_use:
        left = [left_by_a_killed_process(), left_by_a_killed_process(beside_the_data=True)]
        assert all(map(os.path.exists, left))
        jobs.finish_erasure.call([])
        assert (any(map(os.path.exists, left)), in_use.exists()) == (False, True)
    left_by_a_killed_process()
    with scratch_folder() as only:
        assert list(tmp_path.iterdir()) == [only]
    assert list(tmp_path.iterdir()) == []
