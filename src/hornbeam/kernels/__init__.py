"""The only Numba code: ranking columns, searching splits, growing and walking trees."""
