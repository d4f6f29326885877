"""What a call runs on: its deadline, work meter, threads, workers and compiled kernels."""
