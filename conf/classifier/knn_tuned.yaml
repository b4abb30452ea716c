defaults: [knn, _self_]
_tune_:
  n_neighbors: [15, 11, 7, 5, 3, 1]
