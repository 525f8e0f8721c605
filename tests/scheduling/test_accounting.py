"""What a pod is charged."""

import json
from random import Random

import pytest

from roadstead.api.core import LimitRange, LimitRangeItem, PodSpec
from roadstead.api.model import from_json
from roadstead.api.quantity import QuantityError
from roadstead.scheduling.accounting import UnusablePod, in_units, pod_requests


def pod_units(*arguments):
    return dict(in_units(pod_requests(*arguments)))


def container(requests=None, limits=None, name="main", **fields):
    return {"name": name, "image": "app", "resources": {"requests": requests or {}, "limits": limits or {}}, **fields}


def cpu(amount):
    return {"cpu": amount}


def units(*containers, ranges=(), runtime_overhead=None, **spec):
    spec = from_json({"containers": containers, **spec}, PodSpec)
    return pod_units(spec, [from_json(each, LimitRangeItem) for each in ranges], runtime_overhead)


def test_containers_add_up_before_they_are_rounded():
    tiny = container({"cpu": "500u", "memory": "1Ki"})
    assert units(tiny, tiny, container({"cpu": 0.1, "nvidia.com/gpu": 2})) == {
        "cpu": 101,
        "memory": 2048,
        "nvidia.com/gpu": 2,
    }


def test_an_init_container_runs_beside_the_sidecars_declared_before_it():
    sidecar, setup = container(cpu(1), restartPolicy="Always"), container(cpu(3))
    assert units(container(cpu(1)), initContainers=[sidecar, setup]) == cpu(4000)
    assert units(container(cpu(1)), initContainers=[setup, sidecar]) == cpu(3000)
    assert units(container(cpu(5)), initContainers=[setup, sidecar]) == cpu(6000)


def test_each_resource_has_its_own_peak():
    main, setup = container({"cpu": 2, "memory": 10}), container({"cpu": 1, "memory": 30})
    assert units(main, initContainers=[setup]) == {"cpu": 2000, "memory": 30}


def test_a_containers_own_limit_beats_the_default_request():
    ranges = [{"type": "Container", "defaultRequest": cpu(1)}]
    assert units(container(limits=cpu(3)), ranges=ranges) == cpu(3000)
    assert units(container(), ranges=ranges) == cpu(1000)
    assert units(container(cpu(0)), ranges=ranges) == cpu(0)


def test_the_first_default_wins_and_reaches_init_containers():
    ranges = [{"type": "Container", "defaultRequest": cpu(amount)} for amount in (2, 3)]
    assert units(container(cpu(1)), initContainers=[container()], ranges=ranges) == cpu(2000)


def test_overhead_comes_from_the_runtime_class_unless_the_pod_states_it():
    assert units(container(cpu(1)), runtime_overhead={"cpu": "250m", "memory": 5}) == {"cpu": 1250, "memory": 5}
    assert units(container(cpu(1)), runtime_overhead=cpu("250m"), overhead=cpu("100m")) == cpu(1100)


def test_a_pod_level_request_replaces_the_containers_and_overhead_comes_on_top():
    main = container({"cpu": 1, "memory": 10})
    assert units(main, resources={"requests": cpu(4)}, overhead=cpu(1)) == {"cpu": 5000, "memory": 10}


def test_a_pod_level_limit_is_the_request_only_where_no_container_has_one():
    assert units(container(cpu(1)), resources={"limits": {"cpu": 4, "memory": 10}}) == {"cpu": 1000, "memory": 10}


def test_a_pod_level_limit_beats_the_default_request():
    ranges = [{"type": "Container", "defaultRequest": cpu(1)}]
    assert units(container(), resources={"limits": cpu(4)}, ranges=ranges) == cpu(4000)


def test_a_container_that_the_server_would_refuse_is_named():
    with pytest.raises(UnusablePod, match="container main requests more cpu than its limit"):
        units(container(cpu(2), cpu(1)))
    with pytest.raises(UnusablePod, match="container main requests more cpu than its limit"):
        units(container(cpu(2)), ranges=[{"type": "Container", "default": cpu(1)}])
    with pytest.raises(UnusablePod, match="container setup requests a negative amount of cpu"):
        units(container(), initContainers=[container(cpu(-1), name="setup")])
    with pytest.raises(QuantityError, match="'lots' is not a quantity"):
        units(container(cpu("lots")))


def test_the_bounds_of_every_limit_range_hold():
    ranges = [{"type": "Container", "min": cpu(1), "max": cpu(8)}, {"type": "Pod", "max": cpu(4)}]
    assert units(container(cpu(1), cpu(4)), ranges=ranges) == cpu(1000)
    with pytest.raises(UnusablePod, match="container main requests less cpu than the LimitRange's minimum of 1"):
        units(container(cpu("999m"), cpu(4)), ranges=ranges)
    with pytest.raises(UnusablePod, match="the pod asks for more cpu than the LimitRange's maximum of 4"):
        units(container(cpu(1), cpu(3)), container(cpu(1), cpu(3)), ranges=ranges)


def test_a_maximum_for_pods_calls_for_a_limit():
    with pytest.raises(UnusablePod, match="the pod needs a limit for cpu"):
        units(container(cpu(1)), ranges=[{"type": "Pod", "max": cpu(4)}])


def test_pod_level_resources_must_hold_the_containers():
    with pytest.raises(UnusablePod, match="the pod requests less cpu than its containers"):
        units(container(cpu(2)), resources={"requests": cpu(1)})
    with pytest.raises(UnusablePod, match="container main has a higher limit for cpu than the pod"):
        units(container(cpu(1), cpu(3)), resources={"limits": cpu(2)})


# Against the API server

LIMIT_RANGES = [
    [{"type": "Container", "defaultRequest": cpu("500m")}],
    [{"type": "Container", "default": {"cpu": 2, "memory": "2Gi"}, "defaultRequest": cpu(1)}],
    [{"type": "Container", "min": cpu("500m"), "max": {"memory": "3Gi"}}],
    [{"type": "Pod", "min": {"memory": "1Gi"}, "max": cpu(8)}],
    [{"type": "Container", "default": cpu(2)}, {"type": "Pod", "min": cpu(2), "max": cpu(6)}],
]
OVERHEAD = {"cpu": "250m", "memory": "64Mi"}


def random_spec(random):
    def resources(sizes):
        chosen = {"requests": {}, "limits": {}}
        for resource, unit in ("cpu", ""), ("memory", "Gi"):
            for field, size in zip(
                chosen, sorted(random.choices(sizes, k=2), reverse=random.random() < 0.05), strict=True
            ):
                if random.random() < 0.4:
                    chosen[field][resource] = f"{size}{unit}"
        return chosen

    def some(prefix, count):
        return [container(**resources([0.25, 0.5, 1, 1, 2, 3]), name=f"{prefix}{number}") for number in range(count)]

    spec = {"containers": some("main", random.randint(1, 2)), "initContainers": some("init", random.randint(0, 2))}
    for each in spec["initContainers"]:
        if random.random() < 0.5:
            each["restartPolicy"] = "Always"
    if random.random() < 0.2:
        spec["containers"][0]["resources"]["limits"]["nvidia.com/gpu"] = 2
    if random.random() < 0.4:
        spec["resources"] = resources([1, 2, 4, 6])
    if random.random() < 0.2:
        spec["runtimeClassName"] = "accounting"
    return spec


def test_agrees_with_the_api_server(kubectl):
    def manifest(kind, name, namespace=None, **fields):
        return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": namespace}, **fields}

    namespaces = [f"accounting-{number}" for number in range(len(LIMIT_RANGES))]
    setting = [
        manifest(
            "RuntimeClass", "accounting", apiVersion="node.k8s.io/v1", handler="vm", overhead={"podFixed": OVERHEAD}
        )
    ]
    for namespace, limits in zip(namespaces, LIMIT_RANGES, strict=True):
        setting += [
            manifest("Namespace", namespace),
            manifest("ServiceAccount", "default", namespace),
            manifest("LimitRange", "limits", namespace, spec={"limits": limits}),
        ]
    kubectl.apply(*setting)
    # The server fills in a LimitRange's own defaults, so the stored ones count.
    stored = [from_json(each, LimitRange) for each in kubectl.get("limitranges", "--all-namespaces")["items"]]
    ranges = {each.metadata.namespace: each.spec.limits for each in stored}

    random = Random(1)
    pods = [manifest("Pod", f"pod-{n}", random.choice(namespaces), spec=random_spec(random)) for n in range(100)]
    listing = json.dumps({"apiVersion": "v1", "kind": "List", "items": pods})
    each_spec = r'jsonpath={.metadata.name} {.spec}{"\n"}'
    result = kubectl.run("create", "--dry-run=server", "--validate=false", "-f-", "-o", each_spec, input=listing)
    created = dict(line.split(" ", 1) for line in result.stdout.splitlines())
    assert len(pods) / 4 < len(created) < len(pods) * 3 / 4, result.stderr

    disagreements = []
    for pod in pods:
        name, namespace = pod["metadata"].values()
        spec = from_json(pod["spec"], PodSpec)
        theirs = pod_units(from_json(json.loads(created[name]), PodSpec)) if name in created else None
        try:
            ours = pod_units(spec, ranges[namespace], OVERHEAD if spec.runtime_class_name else None)
        except UnusablePod:
            ours = None
        if ours != theirs:
            refusal = [line for line in result.stderr.splitlines() if f'"{name}"' in line]
            disagreements.append(f"{pod}: we say {ours}, the server {theirs or refusal}")
    assert not disagreements, "\n".join(disagreements)
