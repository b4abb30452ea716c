_target_: chemobench.methods.Ridge
alpha: 1.0
_auto_:
  alpha: [1000, 100, 10, 1, 0.1, 0.01, 0.001, 0.0001]
_about_:
  title: ridge regression
  cite: [hoerl1970]
