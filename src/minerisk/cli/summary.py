"""The short table that ends a training run."""

from minerisk.cli.terminal import format_table
from minerisk.language import tr
from minerisk.prose import counted
from minerisk.reports.run.cautions import honest_score
from minerisk.reports.run.summary import score_table
from minerisk.workflows.train import Trained


def summary(trained: Trained) -> str:
    evaluation = trained.evaluation
    data, short_id = evaluation.data, trained.run_id[:8]
    next_steps = [] if trained.link else [f"`minerisk ui {short_id}`"]
    if trained.is_stored:
        next_steps.append(f"`minerisk promote {short_id}` to try the gate")
    return "\n".join(
        [
            f"{data.name}: {len(data.y):,} rows, {counted(len(evaluation.searches), 'split')}",
            format_table(*score_table(evaluation)),
            *(
                tr("Note: {notice}", notice=notice)
                for notice in (*honest_score(evaluation), *evaluation.notices)
            ),
            f"Report: {trained.folder / 'report.html'}",
            f"Run:    {trained.run_id}",
            *([f"UI:     {trained.link}"] if trained.link else []),
            *([f"Next:   {', or '.join(next_steps)}"] if next_steps else []),
        ]
    )
