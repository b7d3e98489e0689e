from collections import Counter

from jaxbayes.runner import bundled, config, config_reader


def test_the_mamis_study_covers_every_published_cell():
    study = config_reader.load(bundled.config_path("mamis"), {})
    cells, covered = study.cells(), []
    for entry in study.published:
        (number,) = (i for i, cell in enumerate(cells) if config.lies_in(cell, entry.place))
        covered.append((number, entry.measure))
    assert len(set(covered)) == len(covered)
    assert {number for number, _ in covered} == set(range(len(cells)))
    counts = Counter((cells[i]["target"], cells[i]["sampler"], name) for i, name in covered)
    assert counts == {
        ("mixture", "mamis", "mean_mae"): 60,
        ("mixture", "mamis", "z_mae"): 60,
        ("mixture", "mamis", "reciprocal_mae"): 60,
        ("mixture", "pmc", "mean_mae"): 15,
        ("mixture", "pmc", "z_mae"): 15,
        ("mixture", "pmc", "reciprocal_mae"): 15,
        ("banana", "mamis", "mean_mae"): 15,
        ("banana", "pmc", "mean_mae"): 21,
    }
    assert [entry.where["scale"] for entry in study.published if entry.erratum] == [5, 5, 5]
