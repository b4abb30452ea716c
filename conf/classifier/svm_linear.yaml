defaults: [svm, _self_]
kernel: linear
_about_:
  title: a linear support vector machine
