import pytest

from minerisk.tracking import Store
from tests.persistence.conftest import doubler  # noqa: F401


@pytest.fixture
def store(workspace):
    return Store.open()


@pytest.fixture
def champion(store, doubler):  # noqa: F811
    """A finished run whose model is `models:/gas@champion`."""
    with store.start_run("gas", "linear", "train") as run:
        run.log_model(doubler)
    run = store.get_run(run.id)
    store.client.create_registered_model("gas")
    version = store.client.create_model_version("gas", run.model_uri, run.id).version
    store.client.set_registered_model_alias("gas", "champion", version)
    return run
