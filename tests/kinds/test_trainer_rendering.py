"""What a TrainJob and its runtime give, without a cluster."""

import copy

import pytest

from roadstead.api.embedded import plain
from roadstead.api.model import from_json
from roadstead.api.trainer.runtime import Runtime
from roadstead.api.trainer.trainjob import TrainJob
from roadstead.kinds.trainer.built_in import BUILT_IN
from roadstead.kinds.trainer.draft import Unrenderable
from roadstead.kinds.trainer.render import render
from tests.kinds.lab import environment, pod_patch

RANK = {"fieldRef": {"fieldPath": "metadata.annotations['batch.kubernetes.io/job-completion-index']"}}
GPUS = {"limits": {"nvidia.com/gpu": 4}}
TUNE = {"command": ["tune", "run"]}
LORA = "model.lora_attn_modules=[q_proj]"


def rendering(runtime="torch-distributed", *, edit=lambda _: None, spec=None, **trainer):
    blueprint = plain(copy.deepcopy(BUILT_IN.get(runtime, BUILT_IN["torchtune-llama3.2-1b"])))
    edit(blueprint)
    spec = {"runtimeRef": {"name": runtime}} | ({"trainer": trainer} if trainer else {}) | (spec or {})
    job = from_json({"metadata": {"name": "tj", "namespace": "lab"}, "spec": spec}, TrainJob)
    return render(job, from_json({"metadata": {"name": runtime}, "spec": blueprint}, Runtime))


def jobs(*arguments, **options):
    spec = rendering(*arguments, **options).jobset.spec
    return {each.name: plain(each.template)["spec"] for each in spec.replicated_jobs}


def main(job):
    return job["template"]["spec"]["containers"][0]


def node(*arguments, **options):
    return main(jobs(*arguments, **options)["node"])


def pod_of(blueprint):
    return blueprint["template"]["spec"]["replicatedJobs"][0]["template"]["spec"]["template"]["spec"]


def having(**fields):
    return lambda blueprint: pod_of(blueprint)["containers"][0].update(fields)


@pytest.mark.parametrize(
    ("in_runtime", "trainer", "processes"),
    [
        (GPUS, {"resourcesPerNode": {"requests": {"memory": "8Gi"}}}, "auto"),
        ({}, {"resourcesPerNode": {"requests": {"cpu": "2500m"}}}, "3"),
        ({"limits": {"cpu": 6}}, {"resourcesPerNode": {"requests": {"memory": "8Gi"}}}, "6"),
        (GPUS, {"resourcesPerNode": {"limits": {"nvidia.com/gpu": 0, "cpu": 2}}}, "2"),
        ({}, {}, "1"),
        (GPUS, {"numProcPerNode": 2}, "2"),
    ],
)
def test_torch_counts_its_processes_by_the_merged_resources(in_runtime, trainer, processes):
    assert environment(node(edit=having(resources=in_runtime), **trainer))["PET_NPROC_PER_NODE"] == processes


def test_xgboost_and_mpi_count_by_the_merged_resources_too():
    memory = {"resourcesPerNode": {"limits": {"memory": "8Gi"}}, "numNodes": 3}
    assert environment(node("xgboost-distributed", edit=having(resources=GPUS), **memory)) == {
        "DMLC_TRACKER_URI": "tj-node-0-0.tj",
        "DMLC_TRACKER_PORT": "29500",
        "DMLC_TASK_ID": RANK,
        "DMLC_NUM_WORKER": "12",
    }

    def with_gpus(blueprint):
        launcher = blueprint["template"]["spec"]["replicatedJobs"][1]
        main(launcher["template"]["spec"])["resources"] = GPUS

    assert rendering("mlx-distributed", edit=with_gpus, **memory).host_file.count("slots=4") == 3


def test_jax_finds_its_coordinator_in_a_subdomain_of_the_runtimes_choosing():
    container = node(
        "jax-distributed", edit=lambda b: b["template"]["spec"].update(network={"subdomain": "net"}), numNodes=2
    )
    assert environment(container) == {
        "JAX_NUM_PROCESSES": "2",
        "JAX_PROCESS_ID": RANK,
        "JAX_COORDINATOR_ADDRESS": "tj-node-0-0.net:29500",
    }
    assert container["ports"] == [{"containerPort": 29500}]


def test_the_trainer_replaces_the_command_and_merges_the_variables():
    edit = having(command=["old"], args=["kept"], env=[{"name": "A", "value": "1"}, {"name": "B", "value": "1"}])
    job = jobs(edit=edit, image="mine", command=["new"], env=[{"name": "A", "value": "2"}], numNodes=4)["node"]
    container = main(job)
    assert (job["parallelism"], job["completions"]) == (4, 4)
    assert (container["image"], container["command"], container["args"]) == ("mine", ["new"], ["kept"])
    assert list(environment(container).items())[:3] == [("A", "2"), ("B", "1"), ("PET_NNODES", "4")]


def test_torchs_variables_reach_the_containers_that_the_runtime_lists():
    def edit(blueprint):
        pod_of(blueprint)["initContainers"] = [{"name": "check", "image": "i"}]
        blueprint["mlPolicy"]["torch"] = {
            "envInjection": {"targets": [{"jobName": "node", "containerNames": ["check"]}]}
        }

    job = jobs(edit=edit, numNodes=2)["node"]
    assert environment(job["template"]["spec"]["initContainers"][0]) == environment(main(job))


def test_patches_are_merged_in_order():
    def edit(blueprint):
        pod_of(blueprint).update(
            nodeSelector={"a": "0", "b": "0"}, tolerations=[{"key": "old"}], volumes=[{"name": "v", "emptyDir": {}}]
        )

    mounts = [{"name": "v", "mountPath": "/v"}]
    first = {"nodeSelector": {"a": "1", "c": "1"}, "containers": [{"name": "node", "volumeMounts": mounts}]}
    second = {
        "nodeSelector": {"c": "2"},
        "tolerations": [{"key": "new"}],
        "volumes": [{"name": "v", "hostPath": {"path": "/"}}],
    }
    patches = [pod_patch(spec=first, metadata={"labels": {"x": "y"}}), pod_patch(manager="a/b", spec=second)]
    pod = jobs(edit=edit, spec={"runtimePatches": patches})["node"]["template"]
    assert pod["metadata"] == {"labels": {"x": "y"}}
    assert pod["spec"]["nodeSelector"] == {"a": "1", "b": "0", "c": "2"}
    assert (pod["spec"]["tolerations"], pod["spec"]["volumes"]) == (second["tolerations"], second["volumes"])
    assert pod["spec"]["containers"][0]["volumeMounts"] == mounts


def test_initializers_get_their_source():
    model = {"storageUri": "s3://m", "secretRef": {"name": "keys"}, "env": [{"name": "A", "value": "1"}]}
    made = jobs("torchtune-llama3.2-1b", spec={"initializer": {"model": model, "dataset": {}}})
    assert environment(main(made["model-initializer"])) == {"STORAGE_URI": "s3://m", "A": "1"}
    assert main(made["model-initializer"])["envFrom"] == [{"secretRef": {"name": "keys"}}]
    assert environment(main(made["dataset-initializer"])) == {"STORAGE_URI": "hf://tatsu-lab/alpaca"}


@pytest.mark.parametrize(("nodes", "workers"), [(1, 1), (2, 1), (5, 4)])
def test_the_launcher_of_mpi_counts_as_a_node(nodes, workers):
    made = jobs("deepspeed-distributed", numNodes=nodes, resourcesPerNode=GPUS, command=["mpirun"])
    assert (made["launcher"]["parallelism"], made["node"]["parallelism"]) == (1, workers)
    assert (main(made["node"])["resources"], main(made["node"])["command"]) == (GPUS, ["/usr/sbin/sshd"])
    assert environment(main(made["launcher"]))["OMPI_MCA_orte_set_default_slots"] == "4"
    assert [each["mountPath"] for each in main(made["launcher"])["volumeMounts"]] == ["/home/mpiuser/.ssh", "/etc/mpi"]


@pytest.mark.parametrize(
    ("runtime", "trainer", "words"),
    [
        (
            "torchtune-llama3.2-1b",
            {},
            "--rdzv_endpoint=tj-node-0-0.tj:29500 full_finetune_distributed --config llama3_2/1B_full",
        ),
        (
            "torchtune-qwen2.5-1.5b",
            {"numProcPerNode": 1, "args": [LORA]},
            "lora_finetune_single_device --config qwen2_5/1.5B_lora_single_device",
        ),
        (
            "torchtune-llama3.2-3b",
            {"resourcesPerNode": {"limits": {"nvidia.com/gpu": 1}}, "args": [LORA, "model.quantize_base=True"]},
            "lora_finetune_single_device --config llama3_2/3B_qlora_single_device",
        ),
        (
            "torchtune-llama3.3-70b",
            {"numNodes": 2},
            "--rdzv_endpoint=tj-node-0-0.tj:29500 full_finetune_distributed --config llama3_3/70B_full_multinode",
        ),
    ],
)
def test_torchtune_gets_its_recipe(runtime, trainer, words):
    container = node(runtime, **TUNE, **trainer)
    assert " ".join(container["command"]).startswith(f"tune run {words} output_dir=/workspace/output tokenizer.path=")
    assert "PET_MASTER_ADDR" not in environment(container)


@pytest.mark.parametrize(
    ("runtime", "trainer", "path"),
    [
        ("torchtune-llama3.2-1b", TUNE | {"numNodes": 2}, "spec.trainer.numNodes"),
        ("torchtune-llama3.2-1b", TUNE | {"args": [LORA, "model.quantize_base=true"]}, "spec.trainer.args"),
        ("torchtune-llama3.2-1b", TUNE | {"args": ["epochs=1", "output_dir=/tmp"]}, "spec.trainer.args[1]"),
        ("torch-distributed", TUNE, "spec.runtimeRef.name"),
        ("mlx-distributed", {"numNodes": 10**9}, "spec.trainer.numNodes"),
    ],
)
def test_what_does_not_fit_names_its_field(runtime, trainer, path):
    with pytest.raises(Unrenderable) as refused:
        rendering(runtime, **trainer)
    assert refused.value.error.path == path


def test_a_gang_holds_only_the_pods_that_exist_together():
    def edit(blueprint):
        blueprint["podGroupPolicy"] = {"volcano": {"networkTopology": {}}}
        blueprint["template"]["metadata"] = {"annotations": {"scheduling.volcano.sh/queue-name": "night"}}

    made = rendering("torchtune-llama3.2-1b", edit=edit, numNodes=3)
    assert made.gangs[0].spec == {
        "minMember": 3,
        "minResources": {"nvidia.com/gpu": "6"},
        "queue": "night",
        "networkTopology": {"mode": "hard", "highestTierAllowed": 1},
    }
    marked = [each.name for each in made.jobset.spec.replicated_jobs if b"group-name" in bytes(each.template)]
    assert marked == ["node"]
