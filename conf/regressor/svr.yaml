_target_: chemobench.methods.SVMRegressor
C: 10.0
epsilon: 0.1
relative_gamma: 1.0
_about_:
  title: support vector regression
  cite: [smola2004]
