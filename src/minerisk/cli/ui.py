"""`minerisk ui`: the MLflow UI on this workspace's store."""

import argparse
import signal
import sys
from contextlib import suppress

from minerisk.tracking.store import UI_PORT, Store


def run(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="minerisk ui",
        description="Open the MLflow UI on this workspace's store, for this computer only.",
    )
    parser.add_argument("--port", type=int, default=UI_PORT, help="default: %(default)s")
    port = parser.parse_args(argv).port

    from minerisk.tracking.server import runs_page, ui_server

    store = Store.open(create=False)
    # A request to terminate must stop the server too, just as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ui_server(store, port) as server:
        print(f"The MLflow UI for {store.database} is ready. Ctrl-C stops it.", file=sys.stderr)
        print(server.url + runs_page(store), flush=True)
        server.wait()
