import pytest

from tests.soak.run import soak

SHORT_LEASE = {"leaseDuration": "12s", "renewDeadline": "11s", "retryPeriod": "500ms"}


@pytest.mark.timeout(600)
def test_every_job_finishes_once_and_within_quota_through_each_sort_of_fault(programs, tmp_path):
    outcome = soak(programs, tmp_path, seed=1, seconds=0, election=SHORT_LEASE)
    assert list(outcome.shortcomings()) == []
