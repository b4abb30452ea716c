_target_: chemobench.methods.PLSRegressor
n_components: 5
_auto_:
  n_components: range(1,16)
_about_:
  title: partial least squares regression
  cite: [wold2001, dayal1997]
