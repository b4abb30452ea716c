_target_: sklearn.linear_model.LogisticRegression
C: 1.0
max_iter: 1000
_auto_:
  C: [0.001, 0.01, 0.1, 1, 10, 100]
_about_:
  title: logistic regression with a ridge penalty
