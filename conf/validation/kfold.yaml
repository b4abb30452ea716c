_target_: chemobench.evaluation.validation.KFold
folds: 5
repeats: 10
_about_:
  title: stratified k-fold cross-validation
