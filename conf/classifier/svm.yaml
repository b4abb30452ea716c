_target_: chemobench.methods.SVMClassifier
kernel: rbf
C: 1.0
gamma: scale
_about_:
  title: a support vector machine
  cite: [cortes1995]
