"""The `warm-up` command."""


def warm_up() -> None:
    """Compile all kernels now, so that no later run stops to compile."""
    import hornbeam

    hornbeam.warm_up()
