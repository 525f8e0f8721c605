"""Each process gives its rank plus one, and all get the sum. `all-reduce-job.yaml` runs it."""

import torch
import torch.distributed as dist

dist.init_process_group("gloo")
total = torch.tensor([dist.get_rank() + 1])
dist.all_reduce(total)
print(f"rank {dist.get_rank()} of {dist.get_world_size()}: the sum is {total.item()}", flush=True)
dist.destroy_process_group()
