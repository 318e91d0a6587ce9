//! Shaders for genlab: discovery, built-in suites and workloads.
