_target_: chemobench.methods.VariableScaler
method: center
_about_:
  title: mean centring
  cite: [vandenberg2006]
