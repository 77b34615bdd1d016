"""Support for every layer: errors, checks, files, caches, jobs, threads, kernels and progress."""
