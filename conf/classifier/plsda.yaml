_target_: chemobench.methods.PLSDA
n_components: null  # one fewer than the classes, at least 2
_auto_:
  n_components: range(1,16)
_about_:
  title: partial least squares discriminant analysis
  cite: [barker2003, dayal1997]
