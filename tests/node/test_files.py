"""What a container finds: variables, this machine's folders, and volumes."""

import base64
import json
import os
import sys

from tests.support.laptop import container, shell
from tests.support.waiting import eventually


def at(**paths):
    return {"volumeMounts": [{"name": name, "mountPath": path} for name, path in paths.items()]}


def secret(team, name, **values):
    return team.create(
        "Secret", name, data={key: base64.b64encode(text.encode()).decode() for key, text in values.items()}
    )


def claim(team, name, **spec):
    spec = {"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}} | spec
    return team.create("PersistentVolumeClaim", name, spec=spec)


def test_variables_come_from_everywhere_and_expand_in_order(team):
    team.create("ConfigMap", "settings", data={"RATE": "0.1", "MODE": "fast"})
    secret(team, "keys", token="s3cret")
    env = [
        {"name": "C_MODE", "value": "slow"},
        {"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": "keys", "key": "token"}}},
        {"name": "ABSENT", "valueFrom": {"configMapKeyRef": {"name": "none", "key": "x", "optional": True}}},
        {"name": "ROLE", "valueFrom": {"fieldRef": {"fieldPath": "metadata.labels['role']"}}},
        {"name": "IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}},
        {"name": "MIB", "valueFrom": {"resourceFieldRef": {"resource": "limits.memory", "divisor": "1Mi"}}},
        {"name": "MIXED", "value": "$(C_RATE)/$(LATER)/$$(ROLE)/$(ROLE)"},
        {"name": "LATER", "value": "x; echo `id`"},
    ]
    main = {
        "name": "main",
        "image": "unused",
        "command": ["python", "-c", "import json, os, sys; print(json.dumps([dict(os.environ), sys.argv[1]]))"],
        "args": ["$(LATER)"],
        "envFrom": [{"prefix": "C_", "configMapRef": {"name": "settings"}}],
        "env": env,
        "resources": {"limits": {"memory": "1Gi"}},
    }
    found, argument = json.loads(team.output(pod := team.pod("env", main, labels={"role": "chief"})))
    address = team.api.get(pod)["status"]["podIP"]
    wanted = {"C_MODE": "slow", "TOKEN": "s3cret", "IP": address, "MIB": "1024", "HOSTNAME": "env"}
    assert wanted.items() <= found.items()
    assert (found["MIXED"], argument) == ("0.1/$(LATER)/$(ROLE)/chief", "x; echo `id`")
    assert found.keys().isdisjoint({"ABSENT", "ROADSTEAD_BIN_DIR"})


def test_a_pod_waits_for_what_is_missing_and_says_what(team):
    main = shell("cat /config/a; echo $B", envFrom=[{"secretRef": {"name": "later"}}], **at(config="/config"))
    pod = team.pod("patient", main, volumes=[{"name": "config", "configMap": {"name": "late"}}])
    assert "The ConfigMap late does not exist" in team.told(pod, "FailedMount")
    team.create("ConfigMap", "late", data={"a": "1"})
    pod = team.until(pod, lambda p: container(p)["state"]["waiting"]["reason"] == "CreateContainerConfigError")
    assert container(pod)["state"]["waiting"]["message"] == "The Secret later does not exist."
    secret(team, "later", B="2")
    assert team.output(pod) == "12\n"


def test_the_project_is_read_only_and_only_what_was_shared_is_seen(team, shared_laptop):
    home = shared_laptop.home
    script = f"""
        python hello.py; python -c 'import sys; print(sys.prefix)'
        echo changed > hello.py && echo copy is writable
        for folder in project data results private cluster; do
            test -e {home}/$folder || {{ echo $folder unseen; continue; }}
            touch {home}/$folder/new 2>/dev/null && echo $folder rw || echo $folder ro
        done
        touch ~/a /tmp/a /dev/shm/a /a
    """
    assert team.output(team.pod("looks", script)).splitlines() == [
        "hello from the project",
        sys.prefix,
        "copy is writable",
        *("project ro", "data ro", "results rw", "private unseen", "cluster unseen"),
    ]
    assert "hello" in (shared_laptop.project / "hello.py").read_text()
    assert (home / "results/new").exists()


def test_projected_files_can_be_mounted_anywhere_and_follow_their_sources(team):
    config = team.create("ConfigMap", "config", data={"run.sh": "echo ran", "old": "1"})
    secret(team, "keys", token="s3cret", other="x")
    labels = {"downwardAPI": {"items": [{"path": "pod/labels", "fieldRef": {"fieldPath": "metadata.labels"}}]}}
    keys = {"secret": {"name": "keys", "items": [{"key": "token", "path": "token", "mode": 0o400}]}}
    volumes = [
        {"name": "config", "configMap": {"name": "config", "defaultMode": 0o755}},
        {"name": "all", "projected": {"sources": [labels, keys]}},
    ]
    mounts = at(config="/usr/share/doc/no/such/place", all="/etc/all")
    mounts["volumeMounts"].append({"name": "all", "mountPath": "/usr/share/doc/no/such/place/inner"})
    mounts["volumeMounts"].append({"name": "config", "mountPath": "/usr/bin/run-it", "subPath": "run.sh"})
    pod = team.ready(team.pod("files", shell("exec sleep 600", **mounts), volumes=volumes, labels={"a": "b"}))

    def run(script):
        return team.kubectl("exec", "files", "--", "sh", "-c", script)

    script = "run-it; cd /etc/all; ls; stat -Lc %a token; cat pod/labels; touch x 2>/dev/null || echo ' ro'"
    assert run(script).split() == ["ran", "pod", "token", "400", 'a="b"', "ro"]
    team.api.patch(config, {"data": {"old": None, "new": "2"}})
    team.api.patch(pod, {"metadata": {"labels": {"a": "c"}}})
    listing = "cd /usr/share/doc/no/such/place; ls; cat new inner/pod/labels; true"
    eventually(lambda: run(listing).split() == ["inner", "new", "run.sh", '2a="c"'])


def test_a_claim_outlives_its_pods_and_its_folder_goes_with_it(team, shared_laptop):
    claims = [claim(team, "default"), claim(team, "foreign", storageClassName="premium-rwx")]
    for each in claims:
        name = each["metadata"]["name"]
        volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]
        for number in "12":
            main = shell(f"echo {number} >> /data/count; cat /data/count", **at(data="/data"))
            printed = team.output(pod := team.pod(f"{name}-{number}", main, volumes=volumes))
            team.api.delete(pod)
        assert printed == "1\n2\n"
        folder = shared_laptop.state / "volumes" / team.api.get(each)["spec"]["volumeName"]
        assert (folder / "count").exists()
        team.api.delete(each)
        eventually(lambda folder=folder: not folder.exists())


def test_host_paths_and_another_user(team, shared_laptop):
    private = shared_laptop.home / "private"
    volumes = [{"name": "host", "hostPath": {"path": str(private), "type": "Directory"}}]
    main = shell("id -u > /proc/1/fd/1; cat note; touch made; pwd", workingDir="/host", **at(host="/host"))
    pod = team.pod("host", main, volumes=volumes, securityContext={"runAsUser": 1000})
    assert team.output(pod).split() == ["1000", "private", "/host"]
    assert (private / "made").stat().st_uid == private.stat().st_uid

    for name, source, words in [
        ("absent", {"hostPath": {"path": "/no/such", "type": "Directory"}}, "is not a Directory"),
        ("nfs", {"nfs": {"server": "files.invalid", "path": "/"}}, "no volumes of that type"),
    ]:
        pod = team.pod(name, main, volumes=[{"name": "host", **source}])
        assert words in team.told(pod, "FailedMount")
        team.api.delete(pod)
        team.gone(pod)


def test_credentials_are_their_owners_alone(team, shared_laptop):
    team.ready(team.pod("any", "exec sleep 600"))
    state = shared_laptop.state
    assert [
        each for each in (state / "kubeconfig", *state.glob("pki/*"), state / "node") if each.stat().st_mode & 0o77
    ] == []
    assert os.listdir(state / "node/memory") == []  # noqa: PTH208
