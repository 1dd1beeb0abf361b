"""Finds bad input in any job of a sweep before the first one runs."""

import logging
from collections.abc import Sequence

from minerisk.api.jobs import Job, prepare
from minerisk.config.recipe import try_settings
from minerisk.recipes.recipe import Member
from minerisk.sweep.grid import Cell, naming

logger = logging.getLogger(__name__)


def check_jobs(cells: Sequence[Cell]) -> list[str]:
    """Reads each job's table and builds its recipe. Gives the tables' names."""
    names, notices, tried = [], dict[str, None](), set()
    for cell in cells:
        with naming(cell.swept):
            job = prepare(cell.config)
            for member in job.recipe.members:
                model = member.estimator
                if (settings := f"{type(model)} {model.get_params()}") not in tried:
                    tried.add(settings)
                    try_settings(model, _key_of(member, job))
        names.append(job.data.name)
        notices |= dict.fromkeys(job.notices)
    for notice in notices:
        logger.info(notice)
    return names


def _key_of(member: Member, job: Job) -> str:
    owner = f"model.members.{member.name}" if "members" in job.config["model"] else "model"
    return f"{owner}.{'classifier' if job.data.schema.levels else 'regressor'}"
