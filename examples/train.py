"""Fits a line on two nodes, through the Kubeflow SDK. docs/training.md says how to run it."""

from kubeflow.trainer import CustomTrainer, TrainerClient


def fit() -> None:
    """The SDK sends this function's source to each node, so it makes its own imports."""
    import torch
    import torch.distributed as dist

    dist.init_process_group("gloo")
    torch.manual_seed(dist.get_rank())
    line = torch.nn.Linear(1, 1)
    model = torch.nn.parallel.DistributedDataParallel(line)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for step in range(100):
        x = torch.randn(64, 1)
        loss = torch.nn.functional.mse_loss(model(x), 3 * x + 2)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step % 25 == 0:
            print(f"step {step}: loss {loss.item():.4f}", flush=True)
    print(f"{dist.get_world_size()} nodes found y = {line.weight.item():.2f} x + {line.bias.item():.2f}", flush=True)
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    client = TrainerClient()
    print("Runtimes:", *sorted(runtime.name for runtime in client.list_runtimes()))
    name = client.train(
        runtime=client.get_runtime("torch-distributed"),
        trainer=CustomTrainer(func=fit, num_nodes=2, resources_per_node={"cpu": "500m"}),
    )
    client.wait_for_job_status(name, status={"Running", "Complete"}, polling_interval=1)
    for line in client.get_job_logs(name, follow=True):
        print(line)
    print(f"{name} is {client.wait_for_job_status(name, polling_interval=1).status}")
    client.delete_job(name)
