_target_: chemobench.methods.Baseline
method: arpls
lam: 100000.0
_about_:
  title: baseline removal by asymmetrically reweighted penalised least squares
  cite: [baek2015]
