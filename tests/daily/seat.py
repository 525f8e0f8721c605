"""A researcher's place: a namespace that is their context's, and a folder that they work in."""

import json
import threading
from contextlib import contextmanager

import yaml

from roadstead.api.kueue.configuration import Configuration
from roadstead.api.rbac import READ, WRITE, rules
from roadstead.installation import roles
from roadstead.operator.families import families
from tests.cli.commands import Roadstead
from tests.support.callers import RBAC
from tests.support.team import Team
from tests.support.waiting import eventually


class Seat(Roadstead):
    def __init__(self, api, kubeconfig, home):
        super().__init__(home)
        self.team = Team(api)
        self.cwd = home / "project"
        self.cwd.mkdir()
        self.folder.mkdir(parents=True)
        self._config = yaml.safe_load(kubeconfig.read_text())
        self._config["contexts"][0]["context"]["namespace"] = self.team.namespace
        self.kubeconfig.write_text(json.dumps(self._config))
        eventually(lambda: self.stored("ServiceAccount", "default"))

    def become_batch_user(self, without=None):
        """From now on with just the rights that an installation gives in one namespace."""
        team, user = self.team, self.team.named("ada")
        rights = roles.SUBMIT.union(*(roles.on_jobs_of(each, *READ, *WRITE) for each in families(Configuration())))
        kept = [each | {"resources": [name for name in each["resources"] if name != without]} for each in rules(rights)]
        team.create("Role", "user", rules=[each for each in kept if each["resources"]])
        role = {"apiGroup": RBAC, "kind": "Role", "name": "user"}
        team.create("RoleBinding", "user", roleRef=role, subjects=[{"kind": "User", "name": user}])
        asked = {"user": user, "resourceAttributes": {"verb": "list", "resource": "pods", "namespace": team.namespace}}
        reviews = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        eventually(lambda: team.api.call("POST", reviews, {"spec": asked})["status"]["allowed"])
        self._config["users"][0]["user"]["as"] = user
        self.kubeconfig.write_text(json.dumps(self._config))

    def stored(self, kind, name):
        return self.team.api.get({"kind": kind, "metadata": {"name": name, "namespace": self.team.namespace}})

    def pods(self):
        return self.team.api.list("Pod", self.team.namespace)

    @contextmanager
    def running(self, *arguments):
        """The process, and the lines of its output and of its errors so far. They are complete once it has ended."""
        with self.start(*arguments) as process:
            output, errors = [], []
            readers = [
                threading.Thread(target=_collect, args=each, daemon=True)
                for each in ((process.stdout, output), (process.stderr, errors))
            ]
            for reader in readers:
                reader.start()
            try:
                yield process, output, errors
            finally:
                process.kill()
                for reader in readers:
                    reader.join()


def _collect(stream, lines):
    for line in stream:
        lines.append(line.rstrip("\n"))
