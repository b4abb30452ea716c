_target_: chemobench.methods.IntervalPLSSelector
n_intervals: 20
k: 3
n_components: 3
_about_:
  title: selection by interval partial least squares
  cite: [norgaard2000]
