_target_: chemobench.methods.QDA
priors: proportional
pooling: 0.0
_about_:
  title: quadratic discriminant analysis
  cite: [venables2002]
