"""Some webhooks ask the API server before they answer."""

import pytest

from tests.kinds.lab import Submitting
from tests.kinds.wrapping import job, wrap
from tests.support.api import Api, Refused
from tests.support.operator import Operator
from tests.support.proxy import Proxy


def test_a_webhook_that_gets_no_answer_has_the_user_try_again_and_does_not_blame_the_object(control_plane):
    with control_plane() as plane, Proxy(plane) as proxy, Operator(proxy.kubeconfig):
        team = Submitting(Api(plane.kubeconfig))
        submissions = {
            "/subjectaccessreviews$": lambda: wrap(team, job()),
            "/clustertrainingruntimes/torch-distributed$": lambda: team.train_job("train"),
        }
        for question, submit in submissions.items():
            with proxy.answer(500, path=question), pytest.raises(Refused, match=r"^429: .*just now; try again"):
                submit()
            submit()
