_target_: sklearn.linear_model.LogisticRegression
C: 1.0
solver: newton-cg  # on spectra, several times faster than the default
max_iter: 200
_auto_:
  C: [0.001, 0.01, 0.1, 1, 10, 100]
_about_:
  title: logistic regression with a ridge penalty
