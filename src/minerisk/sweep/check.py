"""Finds bad input in any job of a sweep before the first one runs."""

import logging
from collections.abc import Sequence

from minerisk.api.jobs import Job, prepare
from minerisk.config.recipe import try_settings
from minerisk.recipes.recipe import Member
from minerisk.sweep.plan import PlannedJob, naming

logger = logging.getLogger(__name__)


def check_jobs(jobs: Sequence[PlannedJob]) -> list[str]:
    """Reads each job's table and builds its recipe. Gives the tables' names."""
    names, notices, tried = [], dict[str, None](), set()
    for job in jobs:
        with naming(job.swept):
            prepared = prepare(job.config)
            for member in prepared.recipe.members:
                model = member.estimator
                if (settings := f"{type(model)} {model.get_params()}") not in tried:
                    tried.add(settings)
                    try_settings(model, _key_of(member, prepared))
        names.append(prepared.data.name)
        notices |= dict.fromkeys(prepared.notices)
    for notice in notices:
        logger.info(notice)
    return names


def _key_of(member: Member, prepared: Job) -> str:
    owner = f"model.members.{member.name}" if "members" in prepared.config["model"] else "model"
    return f"{owner}.{'classifier' if prepared.data.schema.levels else 'regressor'}"
