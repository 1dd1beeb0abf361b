"""`minerisk ui`: the MLflow UI on this workspace's store."""

import argparse
import signal
import sys
from contextlib import suppress


def run(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="minerisk ui",
        description="Open the MLflow UI on this workspace's store, for this computer only.",
    )
    parser.add_argument(
        "run_id", nargs="?", metavar="RUN_ID", help="print this run's page, not the list of runs"
    )
    parser.add_argument("--port", type=int, help="default: the one used last, or 5000")
    arguments = parser.parse_args(argv)

    from minerisk.tracking import Store, ui_address
    from minerisk.tracking.server import page, ui_server

    store = Store.open(create=False)
    path = page(store, arguments.run_id) if store.database else ""
    if store.database and store.has_ui and arguments.port is None:
        print("The MLflow UI is already running.", file=sys.stderr)
        print(store.ui_url + path)
        return
    port = ui_address.last_port(store.database) if arguments.port is None else arguments.port
    # A request to terminate must stop the server too, just as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ui_server(store, port) as server:
        assert store.database
        ui_address.announce(store.database, server.port)
        print(f"The MLflow UI for {store.database} is ready. Ctrl-C stops it.", file=sys.stderr)
        print(server.url + path, flush=True)
        server.wait()
