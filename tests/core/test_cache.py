import fieldcraft as fc
from fieldcraft.core import cache


def test_the_folder_may_be_given_from_home(monkeypatch):
    monkeypatch.setenv("FIELDCRAFT_CACHE", "~/somewhere")
    assert cache.cache_directory().is_absolute()


def test_an_analysis_needs_no_cache_that_can_be_written(monkeypatch, tmp_path, caplog):
    level = fc.load_level("quarry")
    expected = fc.Analysis(level, cache=False).chokepoints
    (tmp_path / "file").touch()
    monkeypatch.setenv("FIELDCRAFT_CACHE", str(tmp_path / "file"))
    assert fc.Analysis(level).chokepoints == expected
    assert "Set FIELDCRAFT_CACHE" in caplog.text
