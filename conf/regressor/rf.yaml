_target_: chemobench.methods.ForestRegressor
n_estimators: 500
max_features: 0.333
_about_:
  title: a random forest
  cite: [breiman2001]
