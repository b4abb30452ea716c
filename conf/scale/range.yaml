_target_: chemobench.methods.VariableScaler
method: range
_about_:
  title: range scaling
  cite: [vandenberg2006]
