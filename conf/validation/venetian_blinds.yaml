_target_: chemobench.evaluation.validation.VenetianBlinds
folds: 10
_about_:
  title: venetian-blinds cross-validation
