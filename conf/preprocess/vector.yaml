_target_: sklearn.preprocessing.Normalizer
norm: l2
_about_:
  title: normalisation to unit length
  learns: nothing
