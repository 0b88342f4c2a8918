"""What kernels are written with: the compile policy, pointers and vectors."""
