import sqlite3
from contextlib import closing
from functools import partial

import pytest

from minerisk.errors import InputError
from minerisk.tracking import Store, database
from minerisk.tracking.catalogue import ClientLookups, champion_uri, locate
from minerisk.tracking.internals import SqliteLookups


def direct(store):
    return SqliteLookups(partial(database.query, store.database))


def answer(rule, *arguments):
    try:
        return rule(*arguments)
    except InputError as error:
        return f"error: {error}"


def alter(store, sql):
    with closing(sqlite3.connect(store.database)) as opened, opened:
        opened.execute(sql)


def test_every_spelling_finds_the_same_model(store, champion):
    registered = ["models:/gas@champion", "models:/gas/1", "models:/gas/latest", "gas"]
    for reference in [*registered, champion.model_uri, champion.id, champion.id[:6]]:
        assert locate(direct(store), reference) == f"{champion.artifact_uri}/model"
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
        ("2", "version is written NAME/3"),
    ],
)
def test_a_wrong_reference_gets_the_choices(store, champion, reference, cause):
    with pytest.raises(InputError, match=cause):
        locate(direct(store), reference)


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


def test_sql_and_mlflows_client_give_the_same_answers(store, champion):
    client, references = store.client, ["fire", "0", "f" * 32, "m-" + "0" * 32, "runs:/x_/model"]
    for experiment in "kept", "deleted run", "deleted experiment", "running":
        run = client.create_run(store.experiment_id(experiment), tags={"minerisk.model": "1"}).info
        logged = client.create_logged_model(run.experiment_id, "model").model_id
        references += [run.run_id, run.run_id[:9].upper(), f"runs:/{run.run_id}/other", logged]
        if experiment != "running":
            client.finalize_logged_model(logged, "READY")
            client.set_terminated(run.run_id)
        if experiment == "deleted run":
            client.delete_run(run.run_id)
            client.delete_logged_model(logged)
        if experiment == "deleted experiment":
            client.delete_experiment(run.experiment_id)
    for number in range(2, 12):
        client.create_model_version("gas", f"file:///models/{number}")
    for alias, version in {"old": "2", "gone": "11", "dangling": "3"}.items():
        client.set_registered_model_alias("gas", alias, version)
    client.delete_model_version("gas", "11")
    alter(store, "UPDATE model_versions SET current_stage = 'Deleted_Internal' WHERE version = 3")
    for name in "Gas", "it's 自燃%", "removed", "renamed":
        client.create_registered_model(name)
        client.create_model_version(name, f"file:///models/{len(name)}")
        client.set_registered_model_alias(name, "old", "1")
    client.create_registered_model("empty")
    client.delete_registered_model("removed")
    client.rename_registered_model("renamed", "new")
    client.register_prompt("prompt", "text")
    client.set_prompt_alias("prompt", "champion", 1)
    references += [f"gas@{alias}" for alias in ("old", "gone", "dangling", "latest")]
    references += [f"models:/gas/{version}" for version in (1, 3, 10, 11)]
    for name in "Gas", "it's 自燃%", "removed", "renamed", "new", "empty", "prompt":
        references += [name, f"{name}@old"]

    ours, theirs = (
        {"": answer(champion_uri, lookups)} | {r: answer(locate, lookups, r) for r in references}
        for lookups in (direct(store), ClientLookups(client))
    )
    assert ours == theirs
    assert ours[""] == "models:/gas@champion"
    assert ours["gas@latest"] == "file:///models/10"
    assert ours["new@old"] == "file:///models/7"
    assert "has been deleted" in ours["gas@dangling"]


def test_a_local_store_needs_no_client_unless_mlflows_workspaces_divide_it(champion):
    store = Store.open()
    assert store.load_model(store.pinned(store.only_champion())).inputs
    assert "client" not in vars(store)
    alter(store, "INSERT INTO workspaces (name) VALUES ('north')")
    assert store.pinned("gas") == "models:/gas/1"
    assert "client" in vars(store)
