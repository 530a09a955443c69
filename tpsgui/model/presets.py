"""Workloads and SLOs to start from."""

from tpsgui.model.plan import Slo, Workload

# The token limits bound the cost, and leave room for a model that reasons before it answers.
WORKLOADS = {
    "Chat: 500 tokens in, 200 out": Workload(500, output_tokens=200, max_tokens=2000),
    "1k tokens in": Workload(1000, output_tokens=200, max_tokens=2000),
    "10k tokens in": Workload(10_000, output_tokens=200, max_tokens=2000),
    "100k tokens in": Workload(100_000, output_tokens=200, max_tokens=2000),
    "Input speed: 1k, 10k and 100k in": Workload(
        [1000, 10_000, 100_000], output_tokens=200, max_tokens=2000
    ),
    "Long answer: 1,500 tokens out": Workload(500, output_tokens=1500, max_tokens=4000),
}

SLOS = {
    "Chat": Slo(first_answer_s=1.0, tokens_per_s=30),
    "Voice": Slo(first_answer_s=0.5, tokens_per_s=20),
    "Coding assistant": Slo(first_answer_s=2.0, tokens_per_s=80),
    "Background job": Slo(total_s=60),
}
