_target_: chemobench.methods.Logarithm
_about_:
  title: the natural logarithm of the positive variables
