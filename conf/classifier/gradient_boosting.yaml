_target_: sklearn.ensemble.GradientBoostingClassifier
n_estimators: 100
learning_rate: 0.1
max_depth: 3
min_samples_leaf: 2
max_features: sqrt
_about_:
  title: gradient boosting
  cite: [friedman2001]
  slow: true
