"""The short table that ends a training run."""

from minerisk.cli.terminal import format_table
from minerisk.prose import counted
from minerisk.reports.run.conclusion import honest_score
from minerisk.reports.run.summary import score_table
from minerisk.workflows.train import Trained


def summary(trained: Trained) -> str:
    evaluation = trained.evaluation
    data, next_step = evaluation.data, "`minerisk ui`"
    if trained.is_stored:
        next_step += f", or `minerisk promote {trained.run_id[:8]}` to try the gate"
    return "\n".join(
        [
            f"{data.name}: {len(data.y):,} rows, {counted(len(evaluation.searches), 'split')}",
            format_table(*score_table(evaluation)),
            *(f"Note: {notice}" for notice in (*honest_score(evaluation), *evaluation.notices)),
            f"Report: {trained.folder / 'report.html'}",
            f"Run:    {trained.run_id}",
            f"Next:   {next_step}",
        ]
    )
