from minerisk.config.compose import SAMPLES
from minerisk.risk.synthetic import synthetic_sites


def test_the_bundled_table_is_the_seeded_generators_and_says_that_it_is_synthetic():
    sites = synthetic_sites()
    bundled = (SAMPLES / "combustion.csv").read_text(encoding="utf-8")
    assert bundled == sites.to_csv(index=False, lineterminator="\n")
    assert sites["site"].str.startswith("synthetic").all()
