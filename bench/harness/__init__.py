"""The benchmark harness, which bench/run starts."""
