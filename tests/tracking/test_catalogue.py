import pytest

from minerisk.errors import InputError
from minerisk.tracking.catalogue import locate


def test_every_spelling_finds_the_same_model(store, champion):
    registered = ["models:/gas@champion", "models:/gas/1", "models:/gas/latest", "gas"]
    for reference in [*registered, champion.model_uri, champion.id, champion.id[:6]]:
        assert locate(store.client, reference) == f"{champion.artifact_uri}/model"
        assert store.pinned(reference) == (
            "models:/gas/1" if reference in registered else reference
        )


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        ("fire", "Registered models: gas"),
        ("models:/gas/2", "Versions: 1. Aliases: champion"),
        ("models:/gas@best", "no version or alias 'best'"),
        ("0" * 12, "no run"),
    ],
)
def test_a_wrong_reference_gets_the_choices(store, champion, reference, cause):
    with pytest.raises(InputError, match=cause):
        locate(store.client, reference)


def test_an_unfinished_runs_model_is_never_used(store, doubler):
    with pytest.raises(KeyboardInterrupt), store.start_run("gas", "svm", "train") as run:
        run.log_model(doubler)
        raise KeyboardInterrupt
    with pytest.raises(InputError, match="did not finish"):
        store.load_model(run.id)


def test_a_run_without_a_model_says_so(store):
    with store.start_run("gas", "sweep", "sweep") as run:
        pass
    with pytest.raises(InputError, match="holds no model"):
        store.load_model(run.id)


def test_no_champion_points_to_promote(store):
    with pytest.raises(InputError, match="minerisk promote"):
        store.only_champion()


def test_the_only_champion_is_the_default_until_there_are_two(store, champion):
    store.client.create_registered_model("自燃")
    store.client.create_model_version("自燃", champion.model_uri, champion.id)
    assert store.only_champion() == "models:/gas@champion"
    store.client.set_registered_model_alias("自燃", "champion", "1")
    with pytest.raises(InputError, match="models:/gas@champion\n  --model models:/自燃@champion"):
        store.only_champion()
