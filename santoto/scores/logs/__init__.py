"""The logs of Inspect, tau2-bench and lm-evaluation-harness."""
