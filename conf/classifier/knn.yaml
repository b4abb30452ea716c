_target_: chemobench.methods.KNNClassifier
n_neighbors: 5
weights: uniform
_about_:
  title: k nearest neighbours
  cite: [cover1967]
