_target_: chemotools.baseline.PolynomialCorrection
order: 2
_about_:
  title: polynomial detrending
  cite: [barnes1989]
  learns: nothing
  needs: spectrum
