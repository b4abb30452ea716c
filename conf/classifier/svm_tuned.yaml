_target_: chemobench.methods.SVMClassifier
_tune_:
  C: [1, 10, 100, 1000]
  relative_gamma: [1, 0.1, 0.01]
_about_:
  title: a support vector machine
  cite: [cortes1995]
