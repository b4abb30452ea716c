_target_: chemobench.methods.VariableScaler
method: pareto
_about_:
  title: Pareto scaling
  cite: [vandenberg2006]
