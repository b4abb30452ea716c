_target_: chemobench.methods.ForestClassifier
n_estimators: 500
max_features: sqrt
_about_:
  title: a random forest
  cite: [breiman2001]
