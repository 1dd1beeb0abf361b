import html
import re
from dataclasses import replace
from importlib.resources import files
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.tree import DecisionTreeClassifier

from minerisk.evaluation.held_out import HeldOut
from minerisk.evaluation.intervals import Estimate, estimates
from minerisk.evaluation.nested import evaluate
from minerisk.evaluation.protocol import Protocol
from minerisk.evaluation.splits import Splitter
from minerisk.features import GreyRelationalSelector
from minerisk.notices import Notice
from minerisk.recipes.recipe import Member, Recipe, Tuning
from minerisk.reports.run.cautions import is_synthetic
from minerisk.reports.run.charts import extremes
from minerisk.reports.run.method import decision_rule
from minerisk.reports.run.numbers import interval, score
from minerisk.reports.run.report import write_run_report
from minerisk.reports.run.tables import missed_table, rule_table
from minerisk.search import SSASampler
from minerisk.search.tuner import parse_space
from minerisk.tables import DataSpec, build_dataset, load_table

GAS, MARKUP = "瓦斯含量", "<script>$x_1$</script>"
LOGISTIC = Member("linear", LogisticRegression())


def read(path, **keys):
    spec = DataSpec(path=str(path), **keys)
    return build_dataset(load_table(spec), spec)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    def evaluated(frame, *members, repeats=3, keep=None, miss_cost=1.0, **keys):
        path = tmp_path_factory.mktemp("table") / "faces.csv"
        frame.to_csv(path, index=False)
        data = read(path, target="y", **keys)
        metric = "balanced_accuracy" if data.schema.levels else "rmse"
        recipe = Recipe(SimpleImputer(), GreyRelationalSelector(keep), members, metric, miss_cost)
        return evaluate(recipe, Splitter(data, Protocol(repeats, folds=2), 0))

    return evaluated


@pytest.fixture
def report(tmp_path):
    def text(evaluation):
        write_run_report(tmp_path, evaluation, {"model": "linear"}, "run-1")
        page = (tmp_path / "report.html").read_text(encoding="utf-8").partition("<body>")[2]
        words = " ".join(html.unescape(re.sub("<[^>]*>", " ", page.replace("<wbr>", ""))).split())
        assert not re.search(r"\b(nan|inf|None|False(?![- ]alarm))\b", page)
        return words

    return text


def faces(n=80):
    X = np.random.default_rng(0).normal(size=(n, 3)).round(2)
    return pd.DataFrame(X, columns=[GAS, MARKUP, "depth"])


def drawn(path):
    return [node.text for node in ElementTree.parse(path).iterfind(".//{*}text")]


@pytest.fixture(scope="module")
def hazards(run):
    table = faces().assign(y=lambda t: np.where(t[GAS] + 0.2 * t["depth"] > 0.3, "危险", "安全"))
    space = parse_space({"C": {"low": 0.1, "high": 10.0, "log": True}})
    tuned = replace(LOGISTIC, tuning=Tuning(space, SSASampler, 4, 2))
    tree = Member("tree", DecisionTreeClassifier(max_depth=1))
    return run(table, tuned, tree, repeats=6, keep=2, miss_cost=2.0, levels=["安全", "危险"])


@pytest.fixture(scope="module")
def series(run):
    table = faces(300).assign(y=lambda t: 5 + t[GAS] + 0.1 * t["depth"] ** 2)
    return run(table, Member("linear", Ridge()), repeats=1, time="row", task="regression")


def predicting(evaluation, predicted, **references):
    held = evaluation.held_out
    held = replace(held, predicted=predicted, references=held.references | references)
    simpler = {name: estimates(held.reference(name)) for name in evaluation.references}
    return replace(evaluation, held_out=held, estimates=estimates(held), references=simpler)


def test_the_conclusion_gives_the_score_its_interval_and_the_baseline(hazards, report):
    own = hazards.estimates["balanced_accuracy"]
    conclusion = report(hazards).partition("Scores on held-out rows")[0]
    assert re.search(r"shows skill: .* of the hazards, with a false-alarm rate of \d", conclusion)
    assert f"{own.mean:.3f} (95% interval {own.low:.3f} to {own.high:.3f})" in conclusion
    assert "0.500 for the no-skill baseline" in conclusion


def test_the_first_screen_advises_and_names_the_two_gravest_cautions(hazards, report):
    folds = Notice("evaluation.fewer_folds", used=2, asked=5)
    mild = Notice("columns.sort_key", column="depth")
    untested = Notice("evaluation.untested_class", level="3")
    leak = Notice("columns.leak_used", column="gas", why=Notice("columns.why_recode"))
    first, _, rest = report(replace(hazards, notices=(folds, mild))).partition("The evidence")
    assert "You can use this model" in first
    assert mild in first and folds not in first and "95%" not in first
    assert folds in rest.partition("Notes")[2]

    first, _, rest = report(replace(hazards, notices=(mild, untested, leak))).partition("Also bew")
    assert "Do not use this model yet" in first
    assert first.index("more below") < first.index(leak) < first.index(untested)
    assert mild not in first and mild in rest


def test_doing_worse_on_an_external_file_is_the_headline(hazards, report):
    worse = Notice("external.worse", path="other.csv", found=0.5, promised=0.9)
    first = report(replace(hazards, notices=(worse,))).partition("The evidence")[0]
    assert "Do not use this model yet" in first and worse in first


def test_a_model_that_the_gate_would_refuse_is_not_recommended(hazards, report):
    held = hazards.held_out
    fair = np.where(held.row % 4 == 0, 1 - held.actual, held.actual)
    text = report(predicting(hazards, fair, rule=held.actual))
    assert "Do not use this model: a threshold on one indicator does better" in text
    assert "You can use" not in text


def test_missed_hazards_are_counted_and_listed(hazards, report):
    held = hazards.held_out
    row = held.row[held.actual == 1][0]
    times = (held.row == row).sum()
    missing = predicting(hazards, np.where(held.row == row, 0, held.actual))
    assert f"In {times} of {held.actual.sum()} tests of" in report(missing)
    assert missed_table(missing).rows == [[str(row), "危险", "安全", f"{times} of {times}"]]


def test_the_confusion_matrix_has_true_classes_as_rows(hazards, report, tmp_path):
    held = hazards.held_out
    report(predicting(hazards, np.zeros_like(held.actual)))
    cells = ElementTree.parse(tmp_path / "confusion_matrix.svg").iterfind(".//{*}text")
    counts = [node for node in cells if node.text.isdigit()]
    counts.sort(key=lambda node: float(node.get("y")))
    assert [int(node.text) for node in counts] == np.bincount(held.actual).tolist()
    assert len({node.get("x") for node in counts}) == 1


def test_a_model_without_skill_is_not_praised(run, report):
    table = faces().assign(y=lambda t: (t[GAS] > 0).astype(int))
    text = report(run(table, Member("dummy", DummyClassifier())))
    assert "has not been shown to beat the no-skill baseline. Do not rely on it." in text
    assert "one indicator does significantly better than the model" in text


def test_a_rule_that_matches_the_model_is_named(hazards, report):
    text = report(predicting(hazards, hazards.held_out.references["rule"]))
    assert "one indicator does at least as well as the model" in text
    assert f"The best such rule uses {GAS}." in text


def test_the_rule_is_written_with_its_thresholds(hazards):
    rule = replace(hazards.rule, cuts=np.array([0.1 + 0.2, 8.715]), outcomes=np.array([0, 1, 0]))
    assert rule_table(replace(hazards, rule=rule)).rows[:3] == [
        ("up to 0.3", "安全"),
        ("above 0.3, up to 8.715", "危险"),
        ("above 8.715", "安全"),
    ]


def test_the_stated_alarm_probability_is_where_the_label_changes(hazards):
    cut = float(re.search(r"probability of (\S+)\.$", decision_rule(hazards))[1])
    near = np.array([cut - 0.002, cut + 0.002])
    assert hazards.final.model.rule(np.column_stack([1 - near, near])).tolist() == [0, 1]


def test_figures_are_files_and_users_text_stays_text(hazards, report, tmp_path):
    text = report(hazards)
    assert "<script" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert {GAS, MARKUP, "Kept", "Left out"} <= {*drawn(tmp_path / "feature_ranking.svg")}
    assert {GAS, MARKUP} <= {*drawn(tmp_path / "importance.svg")}
    assert "This run: 2" in drawn(tmp_path / "trade_off.svg")
    assert "The models in the blend" in text
    assert hazards.data.source.md5 in text and "run-1" in text


def test_search_fitness_is_never_called_accuracy(hazards, report, tmp_path):
    report(hazards)
    labels = " ".join(drawn(tmp_path / "convergence.svg"))
    assert "Inner cross-validation" in labels and "accuracy" not in labels.lower()


def test_losing_to_persistence_is_the_headline(series, report, tmp_path):
    held = series.held_out
    text = report(predicting(series, held.predicted, persistence=held.actual + 0.001))
    assert "does worse than repeating the last value. Do not rely on it." in text
    assert "Held-out rows, in time order" in drawn(tmp_path / "absolute_errors.svg")


def test_a_long_series_makes_a_small_page(series, report, tmp_path):
    rng, rows = np.random.default_rng(0), np.arange(60_000)
    actual = rng.normal(size=len(rows))
    references = {name: np.zeros(len(rows)) for name in series.references}
    held = HeldOut(0 * rows, rows, actual, actual, horizon=1, references=references)
    report(predicting(replace(series, held_out=held), actual + rng.normal(size=len(rows))))
    assert (tmp_path / "report.html").stat().st_size < 700_000


def test_thinning_a_series_keeps_its_peaks():
    values = np.random.default_rng(0).normal(size=50_000)
    values[[7, 31_234]] = 50, -50
    assert {7, 31_234} <= {*extremes(values)} and len(extremes(values)) <= 800
    assert extremes(values[:5]).tolist() == [0, 1, 2, 3, 4]


def test_a_formula_is_called_a_formula_and_a_network_shows_its_loss(run, report, tmp_path):
    network = Member("bp", MLPRegressor(hidden_layer_sizes=4, max_iter=20))
    evaluation = run(faces(15).assign(y=lambda t: t[GAS]), network, repeats=2)
    schema = replace(evaluation.data.schema, target="topsis_closeness")
    text = report(replace(evaluation, data=replace(evaluation.data, schema=schema)))
    assert "approximation of a formula" in text and "frozen scorer" in text
    assert "synthetic" not in text
    assert "Training loss" in drawn(tmp_path / "loss_curve.svg")


def test_only_the_bundled_sites_are_called_synthetic(series, report):
    sample = load_table(DataSpec(path=str(files("minerisk") / "samples" / "combustion.csv")))
    bundled = replace(series.data, source=sample.source)
    assert "These sites are synthetic" in report(replace(series, data=bundled))
    assert not is_synthetic(replace(series.data, name="combustion"))


def test_many_columns_and_unordered_classes_fit_on_one_split(run, report, tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 40))).add_prefix("sensor ")
    table["y"] = [f"kind {letter}" for letter in "abcdefghij"] * 6
    text = report(run(table, LOGISTIC, repeats=1))
    assert "Missed hazards are not counted" in text and "The first 20 of 40 are drawn" in text
    assert drawn(tmp_path / "confusion_matrix.svg").count("kind j") == 2
    assert not (tmp_path / "trade_off.svg").exists()


def test_unbounded_and_missing_scores_still_read(series, report):
    unbounded = series.estimates | {"rmse": Estimate(0.5, 0, np.inf)}
    importances = np.array([[np.nan, np.inf, -np.inf]])
    assert "0.000 to ∞" in report(replace(series, estimates=unbounded, importances=importances))
    assert "too few, or too alike" in report(replace(series, estimates={}))


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.5, "0.500"), (0.00563, "0.00563"), (-1e-17, "0.000"), (12345.6, "12,346"), (np.nan, "–")],
)
def test_scores_are_written_to_a_useful_precision(value, text):
    assert score(value) == text


def test_scores_in_tiny_units_keep_their_digits():
    assert score(4.26e-13) == "4.26e-13"
    assert interval(Estimate(1e-12, 7.5e-13, 1.25e-12)) == "7.5e-13 to 1.25e-12"


def test_an_interval_has_the_decimals_of_its_mean():
    assert interval(Estimate(0.075, 0.0652, 0.12)) == "0.0652 to 0.1200"
