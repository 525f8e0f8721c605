import pytest

from tests.support.laptop import container, shell
from tests.support.team import holds, says, set_condition
from tests.support.waiting import eventually

SHARED = {"volumeMounts": [{"name": "shared", "mountPath": "/shared"}]}
VOLUMES = [{"name": "shared", "emptyDir": {}}]


def ended(pod, name="main"):
    return container(pod, name)["state"]["terminated"]


def waiting_for_term(then):
    return f"trap '{then}' TERM; echo waiting; while :; do sleep 0.05; done"


def test_exit_codes_and_last_words_are_reported(team):
    good = team.pod("good", "echo out; echo err >&2; printf done > /dev/termination-log")
    bad = team.pod("bad", shell("echo why; exit 3", terminationMessagePolicy="FallbackToLogsOnError"))
    killed = team.pod("killed", "kill -9 $$$$")
    assert team.output(good) == "out\nerr\n"
    good = team.api.get(good)
    assert (good["spec"]["nodeName"], good["status"]["podIPs"]) == ("local", [{"ip": good["status"]["podIP"]}])
    assert (ended(good)["reason"], ended(good)["message"]) == ("Completed", "done")
    assert says(good, "Ready") == ("False", "PodCompleted")
    end = ended(team.in_phase(bad, "Failed"))
    assert (end["exitCode"], end["reason"], end["message"]) == (3, "Error", "why\n")
    assert ended(team.in_phase(killed, "Failed"))["exitCode"] == 137


@pytest.mark.parametrize(
    ("command", "words"),
    [(None, "has no command"), (["no-such-program"], "'no-such-program' was not found"), (["/etc"], "Cannot run")],
)
def test_a_container_that_cannot_start_says_why(team, command, words):
    pod = team.in_phase(team.pod("broken", {"name": "main", "image": "busybox", "command": command}), "Failed")
    assert (ended(pod)["reason"], words in ended(pod)["message"]) == ("StartError", True)
    assert words in team.told(pod, "Failed")


def test_a_failure_is_restarted_at_once_and_then_backs_off_and_its_log_is_kept(team):
    script = "echo x >> /shared/runs; echo run $(wc -l < /shared/runs); exit 1"
    pod = team.pod("crash", shell(script, **SHARED), volumes=VOLUMES, restartPolicy="OnFailure")
    pod = team.until(pod, lambda p: container(p)["state"].get("waiting", {}).get("reason") == "CrashLoopBackOff")
    assert (pod["status"]["phase"], container(pod)["restartCount"]) == ("Running", 1)
    assert container(pod)["lastState"]["terminated"]["exitCode"] == 1
    assert team.log(pod, previous="true") == "run 2\n"


def test_init_containers_and_sidecars_start_in_order_and_sidecars_stop_last(team):
    note = "echo {} >> /shared/order"
    probe = {"exec": {"command": ["grep", "sidecar", "/shared/order"]}, "periodSeconds": 1}
    sidecar = f"{note.format('sidecar')}; {waiting_for_term('cat /shared/order; exit 7')}"
    first = [
        shell(note.format("first"), "first", **SHARED),
        shell(sidecar, "sidecar", restartPolicy="Always", startupProbe=probe, **SHARED),
        shell(note.format("second"), "second", **SHARED),
    ]
    pod = team.pod("ordered", shell(note.format("main"), **SHARED), initContainers=first, volumes=VOLUMES)
    pod = team.in_phase(pod, "Succeeded")
    assert team.log(pod, container="sidecar").split() == ["waiting", "first", "sidecar", "second", "main"]
    assert (ended(pod, "sidecar")["exitCode"], container(pod, "first")["ready"]) == (7, True)


def test_a_failed_init_container_fails_the_pod(team):
    pod = team.in_phase(team.pod("stuck", "true", initContainers=[shell("exit 2", "first")]), "Failed")
    assert says(pod, "Initialized") == ("False", "ContainersNotInitialized")
    assert container(pod)["state"] == {"waiting": {"reason": "PodInitializing"}}


def test_deletion_runs_the_hook_then_sends_sigterm_then_kills_after_the_grace_period(team):
    hooks = {
        name: {"exec": {"command": ["sh", "-c", f"echo {name} >> /tmp/hooks"]}} for name in ("postStart", "preStop")
    }
    polite = shell(waiting_for_term("cat /tmp/hooks; exit 0"), lifecycle=hooks)
    pod = team.pod("two", polite, shell(waiting_for_term("echo ignored"), "stubborn"))
    team.api.patch(pod, {"metadata": {"finalizers": ["example.com/keep"]}})
    team.ready(pod)
    for name in ("main", "stubborn"):
        team.printed(pod, "waiting", container=name)
    team.api.delete(pod, gracePeriodSeconds=2)
    pod = team.in_phase(pod, "Failed")
    assert (ended(pod)["exitCode"], ended(pod, "stubborn")["exitCode"]) == (0, 137)
    assert team.log(pod, container="main").split() == ["waiting", "postStart", "preStop"]
    assert team.log(pod, container="stubborn").split() == ["waiting", "ignored"]
    team.api.patch(pod, {"metadata": {"finalizers": None}})
    team.gone(pod)


def test_a_second_deletion_shortens_the_grace_period(team):
    pod = team.pod("slow", waiting_for_term("echo ignored"), terminationGracePeriodSeconds=600)
    team.printed(pod, "waiting")
    team.api.delete(pod)
    team.printed(pod, "ignored")
    team.api.delete(pod, gracePeriodSeconds=1)
    team.gone(pod)


def test_probes_decide_readiness_and_restarts(team):
    often = {"periodSeconds": 1, "failureThreshold": 1, "timeoutSeconds": 10}
    server = shell(
        "cd /tmp; touch alive; exec python -m http.server 80",
        ports=[{"name": "web", "containerPort": 80}],
        startupProbe={"tcpSocket": {"port": 80}, "periodSeconds": 1, "failureThreshold": 60},
        readinessProbe={"httpGet": {"port": "web", "path": "/ready"}, **often},
        livenessProbe={"exec": {"command": ["test", "-e", "/tmp/alive"]}, **often},
    )
    pod = team.pod("probed", server, restartPolicy="Always")
    said = "Readiness probe of main failed: HTTP status 404"
    eventually(lambda: any(each["message"].startswith(said) for each in team.api.list("Event", team.namespace)))
    team.kubectl("exec", "probed", "--", "touch", "/tmp/ready")
    team.ready(pod)
    team.attempt("exec", "probed", "--", "rm", "/tmp/alive")
    pod = team.until(pod, lambda latest: container(latest)["restartCount"] == 1)
    assert (container(pod)["lastState"]["terminated"]["exitCode"], holds(pod, "Ready")) == (143, False)


def test_a_failed_post_start_hook_stops_its_container(team):
    pod = team.pod("hooked", shell("exec sleep 600", lifecycle={"postStart": {"exec": {"command": ["false"]}}}))
    assert "exit code 1" in team.told(team.in_phase(pod, "Failed"), "FailedPostStartHook")


def test_readiness_gates_and_the_deadline_count(team):
    pod = team.pod("gated", "exec sleep 600", readinessGates=[{"conditionType": "example.com/warm"}])
    team.until(pod, lambda latest: says(latest, "Ready") == ("False", "ReadinessGatesNotReady"))
    team.api.edit_status(pod, lambda status: set_condition(status, "example.com/warm", True, "Warm"))
    team.ready(pod)
    team.api.patch(pod, {"spec": {"activeDeadlineSeconds": 1}})
    assert team.in_phase(pod, "Failed")["status"]["reason"] == "DeadlineExceeded"


def test_only_pods_that_ask_for_it_are_simulated(team):
    mark, gpu = "roadstead.dev/simulated", {"resources": {"limits": {"nvidia.com/gpu": 1}}}
    apart = {"labelSelector": {"matchLabels": {"apart": "yes"}}, "topologyKey": "kubernetes.io/hostname"}
    affinity = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}}
    script = "exec sleep 600"
    simulated = [
        team.pod("gpu", shell(script, **gpu)),
        team.pod("selects", script, nodeSelector={"roadstead.dev/rack": "gpu-r1"}),
        team.pod("names", script, nodeName="gpu-r1-n1"),
        team.pod("marked", script, annotations={mark: "true"}),
        team.pod("timed", script, annotations={f"{mark}-runtime": "1h"}),
    ]
    real = [
        team.pod("large", shell(script, resources={"requests": {"cpu": 64, "memory": "200Gi"}})),
        team.pod("insists", shell(script, **gpu), annotations={mark: "false"}),
        *(team.pod(name, script, labels={"apart": "yes"}, affinity=affinity) for name in ("one", "two")),
    ]
    for scheme, pods in (("simulated:", simulated), ("roadstead:", real)):
        for pod in pods:
            assert container(team.in_phase(pod, "Running", "Succeeded"))["containerID"].startswith(scheme), pod
    assert "This pod is simulated" in team.attempt("logs", "gpu").stderr
