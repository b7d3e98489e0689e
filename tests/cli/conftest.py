import sys

import pytest

from jaxbayes.cli.main import main


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    # The cache is a setting of the whole process, and has its own test.
    monkeypatch.setattr("jaxbayes.cli.files.keep_compilations", lambda: None)

    def command(*arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["jaxbayes", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return command
