_target_: chemobench.methods.SparsePLSDA
n_components: null  # one fewer than the classes, at least 2
keep: 0.25  # variables per component: a share, or a count
_auto_:
  n_components: range(1,11)
  keep: [0.02, 0.05, 0.1, 0.25, 0.5, 1.0]
_about_:
  title: sparse partial least squares discriminant analysis
  cite: [lecao2011]
