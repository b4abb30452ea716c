_target_: chemobench.methods.Baseline
lam: 100000.0
asymmetry: 0.01
_about_:
  title: baseline removal by asymmetric least squares
  cite: [eilers2004]
