_target_: sklearn.preprocessing.Normalizer
norm: l1
_about_:
  title: normalisation to unit area
  learns: nothing
