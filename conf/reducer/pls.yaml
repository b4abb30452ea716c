_target_: chemobench.methods.PLS
n_components: 3
_about_:
  title: partial least squares scores
  cite: [wold2001, dayal1997]
