"""What the benchmarks of speed and load share: the work, a scripted model, a server and its sockets."""
