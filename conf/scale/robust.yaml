_target_: chemobench.methods.VariableScaler
method: robust
_about_:
  title: robust scaling by the median and interquartile range
