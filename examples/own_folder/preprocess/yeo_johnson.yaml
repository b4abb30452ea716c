_target_: sklearn.preprocessing.PowerTransformer
_about_:
  title: the Yeo-Johnson transformation
  learns: rows
