defaults: [svm, _self_]
_tune_:
  C: [1, 10, 100, 1000]
  relative_gamma: [1, 0.1, 0.01]
