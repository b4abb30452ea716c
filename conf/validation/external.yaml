_target_: chemobench.evaluation.validation.External
_about_:
  title: an external test set
