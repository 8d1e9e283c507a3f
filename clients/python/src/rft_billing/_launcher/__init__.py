"""The command `rft-billing-job`, which does an orchestrator's reporting under a scheduler. See docs/schedulers.md."""
