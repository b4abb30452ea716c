_target_: chemobench.methods.OLS
_about_:
  title: ordinary least squares
