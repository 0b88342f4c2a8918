"""Files and frames in, a float matrix out."""
