import pytest

import jaxbayes as jb
from jaxbayes.runner.execution import schedule


@pytest.fixture(autouse=True)
def _no_page(request, monkeypatch):
    """Drawing report.html takes longer than most of these studies, and has its own tests."""
    if request.path.stem not in ("test_reports", "test_scaffold", "test_tables"):
        monkeypatch.setattr(jb.StudyResult, "to_html", lambda self: "<p>report</p>")


@pytest.fixture
def run(study, tmp_path):
    """Run a study afresh."""

    def run(config, *code, **options):
        return jb.run_study(study(config, *code), tmp_path / "out", overwrite=True, **options)

    return run


@pytest.fixture
def analysed(monkeypatch):
    """A list that gains the number of analyses in each piece of work that is run."""
    sizes, original = [], schedule.Scheduler.run

    def recording(self, work):
        sizes.extend(map(schedule.size, work))
        return original(self, work)

    monkeypatch.setattr(schedule.Scheduler, "run", recording)
    return sizes
