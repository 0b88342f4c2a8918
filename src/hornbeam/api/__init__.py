"""The public functions. They read their arguments and hand over to the layers below."""
