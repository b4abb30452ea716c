_target_: chemobench.methods.LDA
priors: proportional
_about_:
  title: linear discriminant analysis
  cite: [venables2002]
