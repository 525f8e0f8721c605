"""JobSet, as the operator and its installation see it."""

from roadstead.api.batch import JOBS
from roadstead.api.core import CLAIMS, SERVICES
from roadstead.api.jobset.model import JOBSETS
from roadstead.kinds.family import Family, Management, to_keep, to_make, to_run
from roadstead.kinds.jobset.adapter import QueuedJobSet
from roadstead.kinds.jobset.served import ServedJobSet

JOBSET = Family(
    "jobset",
    (JOBSETS,),
    lambda _: [QueuedJobSet(managed=False)],
    operators=("jobset/jobset",),
    management=Management(ServedJobSet, to_run(JOBSETS) | to_keep(JOBS) | to_make(SERVICES, CLAIMS)),
)
