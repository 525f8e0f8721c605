"""An installation at work: its replicas, its certificates, its roles, and what happens while it is down."""

import base64

from tests.installation.site import HOME, HOOKS, refused
from tests.kinds.lab import name_of
from tests.kinds.samples import sample
from tests.kinds.wrapping import pod, wrap
from tests.support.api import Refused
from tests.support.callers import RBAC
from tests.support.team import K, Team, holds, template
from tests.support.waiting import eventually

VISIBILITY = "/apis/visibility.kueue.x-k8s.io/v1beta2"


def api_services(site):
    found = site.api.call("GET", "/apis/apiregistration.k8s.io/v1/apiservices")["items"]
    return [each for each in found if each["spec"].get("service")]


def namespace_goes(site, name):
    site.api.delete(namespace := {"kind": "Namespace", "metadata": {"name": name}})
    return eventually(lambda: not site.api.get(namespace))


def test_every_call_is_answered_while_the_leader_hands_over_and_the_authority_is_replaced(installed):
    site, team, numbers = installed, installed.team(), iter(range(10**6))

    def submit():
        return team.job(f"job-{next(numbers)}", 0, parallelism=0)

    first = site.leader()
    site.api.delete({"kind": "Pod", "metadata": {"name": first, "namespace": HOME}})
    eventually(lambda: submit() and site.leader() not in ("", first), interval=0.2)
    team.started(submit())
    eventually(lambda: submit() and [holds(each, "Ready") for each in site.replicas()] == [True] * 2, interval=0.5)

    site.api.delete({"kind": "Secret", "metadata": {"name": "roadstead-webhook-ca", "namespace": HOME}})
    eventually(
        lambda: submit() and all("the new authority" in site.log(each) for each in site.replicas()), interval=0.3
    )
    team.started(submit())
    called = [each["clientConfig"] for each in site.hooks()["webhooks"] if "until-ready" not in each["name"]]
    assert {base64.b64decode(each["caBundle"]).count(b"BEGIN") for each in called} == {2}
    assert team.create("LocalQueue", "old", apiVersion="kueue.x-k8s.io/v1beta1")


def test_a_hook_that_is_taken_out_is_put_back(installed):
    before = installed.hooks("Mutating")
    installed.api.patch(before, {"webhooks": before["webhooks"][1:]})
    names = sorted(each["name"] for each in before["webhooks"])
    eventually(lambda: sorted(each["name"] for each in installed.hooks("Mutating")["webhooks"]) == names)


def test_a_user_submits_and_follows_and_only_an_admin_changes_queues(installed):
    team = installed.team()
    for role in ("user", "admin"):
        subjects = [{"apiGroup": RBAC, "kind": "User", "name": role}]
        reference = {"apiGroup": RBAC, "kind": "ClusterRole", "name": f"roadstead-batch-{role}"}
        team.create("RoleBinding", role, subjects=subjects, roleRef=reference)

    def may(user, verb, resource, group):
        resource, _, part = resource.partition("/")
        about = {"namespace": team.namespace, "verb": verb, "group": group, "resource": resource, "subresource": part}
        review = {"spec": {"user": user, "resourceAttributes": about}}
        return team.api.call("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", review)["status"]["allowed"]

    eventually(lambda: may("admin", "patch", "localqueues", K[:-1]))
    assert may("user", "create", "rayjobs", "ray.io") and may("user", "get", "pods/log", "")
    assert may("user", "list", "workloads", K[:-1])
    assert not any(may("user", "patch", each, K[:-1]) for each in ("localqueues", "workloads", "workloads/status"))
    assert not may("user", "patch", "jobs/status", "batch")


def test_while_it_is_down_only_what_would_be_queued_is_refused(installed):
    site, team, defaulting = installed, installed.team(), installed.team()
    defaulting.create("LocalQueue", "default", spec={"clusterQueue": defaulting.named("main")})
    defaulting.until(
        {"kind": "Namespace", "metadata": {"name": defaulting.namespace}},
        lambda each: "roadstead.dev/default-queue" in each["metadata"]["labels"],
    )
    assert api_services(site) == []
    site.stop()
    try:
        check_that_nothing_slips(team, defaulting)
        found = site.problems()
        assert "scaled to zero" in found["operator"] and "cannot call the webhooks" in found["webhooks"]
    finally:
        site("uninstall")

    # A new installation holds the same line before any operator has run.
    label = {"metadata": {"labels": {"roadstead.dev/default-queue": "true"}}}
    site.api.patch({"kind": "Namespace", "metadata": {"name": defaulting.namespace}}, label)
    site.kubectl("apply", "--filename=-", input=site.manifests().replace("replicas: 2", "replicas: 0"))
    eventually(lambda: refused(team.job, "slips"))
    check_that_nothing_slips(team, defaulting)
    site("install")
    assert defaulting.job("now", queue=None)["spec"]["suspend"]


def check_that_nothing_slips(team, defaulting):
    bystander = Team(team.api)
    bystander.job("free", queue=None, parallelism=0)
    for name in (bystander.namespace, "kube-system"):
        spec = template(nodeSelector={"pool": "nowhere"})["spec"]
        free = {"kind": "Pod", "metadata": {"generateName": "free-", "namespace": name}, "spec": spec}
        eventually(lambda free=free: not refused(team.api.create, free))  # It needs the service account.
    for kind in ("Job", "Pod", "JobSet", "Deployment", "RayCluster"):
        for who, labels in ((team, {f"{K}queue-name": "main"}), (defaulting, {})):
            manifest = sample(kind, "work", who.namespace, labels)[0]
            assert "failed calling webhook" in refused(team.api.create, manifest), (kind, labels)
    team.api.delete(namespace := {"kind": "Namespace", "metadata": {"name": bystander.namespace}})
    eventually(lambda: not team.api.get(namespace))


def test_the_doctor_finds_each_fault_and_install_mends_its_own(installed):
    site, team = installed, installed.team()
    assert site.problems().keys() <= {"queues"}
    team.queue("lost", quotas={"missing": {"cpu": 1}})
    role = site.api.get({"apiVersion": f"{RBAC}/v1", "kind": "ClusterRole", "metadata": {"name": "roadstead"}})
    site.api.patch(role, {"rules": [each for each in role["rules"] if "pods/resize" not in each["resources"]]})
    (rival,) = sample("Deployment", "kuberay", team.namespace, {}, pods=1)
    rival["spec"]["template"]["spec"] |= {"nodeSelector": {"pool": "nowhere"}}
    rival["spec"]["template"]["spec"]["containers"][0]["image"] = "quay.io/kuberay/operator:v1.6.2"
    site.api.create(rival)
    hook = {"name": "vrayjob.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None"}
    hook["clientConfig"] = {"service": {"namespace": team.namespace, "name": "gone"}}
    hook["rules"] = [
        {"apiGroups": ["ray.io"], "apiVersions": ["*"], "resources": ["rayjobs"], "operations": ["CREATE"]}
    ]
    dead = {"apiVersion": HOOKS, "kind": "ValidatingWebhookConfiguration", "metadata": {"name": "dead"}}
    site.api.create(dead | {"webhooks": [hook]})
    crd = {"kind": "CustomResourceDefinition", "metadata": {"name": "localqueues.kueue.x-k8s.io"}}
    site.api.patch(crd, {"status": {"storedVersions": ["v1beta1", "v1beta2"]}}, "status")

    found = site.problems()
    assert "--kind ray=queue-only" in found["rivals"] and f"{team.namespace}/kuberay" in found["rivals"]
    assert "kubectl delete validatingwebhookconfiguration dead" in found["webhooks"]
    assert "patch pods/resize" in found["permissions"]
    assert "stored as v1beta1" in found["definitions"] and "roadstead migrate" in found["definitions"]
    assert f"{team.named('lost')} is inactive" in found["queues"] and team.named("missing") in found["queues"]

    assert "--kind ray=queue-only" in site.refusal("install")
    for each in (rival, dead):
        site.api.delete(each)
    site.api.delete({"kind": "Service", "metadata": {"name": "roadstead", "namespace": HOME}})
    assert f"The Service {HOME}/roadstead, through which" in site.problems()["webhooks"]
    site("install")
    assert "localqueues.kueue.x-k8s.io from v1beta1 to v1beta2" in site("migrate")
    assert site.api.get(crd)["status"]["storedVersions"] == ["v1beta2"]
    assert site.problems().keys() == {"queues"}


def test_an_upgrade_refuses_no_job_and_the_visibility_api_comes_and_goes_with_its_setting(installed):
    site, team = installed, installed.team(cpu=1)
    waiting = team.workload_of(team.job("large", 2))
    before = {name_of(each) for each in site.replicas()}
    wrapper = wrap(team, pod(cpu=0), queue="main")
    stray = team.admitted(team.workload_of(wrapper))
    said = site("install", site.config(visibilityServer={}), "--kind=appwrapper=off", "--no-wait")
    assert "The kind appwrapper was manage, and is now off." in said

    def pending():
        team.api.delete(team.job("meanwhile", 0, parallelism=0))
        assert before.isdisjoint(map(name_of, site.replicas()))
        try:
            return team.api.call("GET", f"{VISIBILITY}/clusterqueues/{team.named('main')}/pendingworkloads")["items"]
        except Refused:
            return None

    assert name_of(waiting) in map(name_of, eventually(pending, timeout=120, interval=0.5))
    assert not [each for each in site.hooks()["webhooks"] if "appwrapper" in each["name"]]
    site.api.delete(stray)
    team.gone(stray)
    site.api.patch(wrapper, {"metadata": {"finalizers": None}})
    site.check_logs()
    site("uninstall")
    assert api_services(site) == []
    assert namespace_goes(site, team.namespace)
