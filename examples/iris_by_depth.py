"""How deep should a tree be? Training scores keep rising; held-out scores stop early."""

from sklearn.datasets import load_iris

import hornbeam as hb

iris = load_iris(as_frame=True)
table = iris.data.assign(species=iris.target_names[iris.target])

print(hb.sweep(table, "species", depths=[1, 2, 3, 4, 5, None], class_weights=[None]))
print()
print(hb.train(table, "species", model="tree", max_depth=2).to_text())
