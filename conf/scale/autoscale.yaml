_target_: chemobench.methods.VariableScaler
method: autoscale
_about_:
  title: autoscaling
  cite: [vandenberg2006]
