defaults: [pca, _self_]
_tune_:
  n_components: [1, 2, 3, 5, 7, 10, 15, 20]
