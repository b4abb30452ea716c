_target_: chemobench.methods.OPLSDA
n_orthogonal: 1
_auto_:
  n_orthogonal: range(1,10)
_about_:
  title: orthogonal partial least squares discriminant analysis
  cite: [trygg2002]
