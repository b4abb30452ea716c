_target_: chemobench.evaluation.validation.LeaveOneOut
_about_:
  title: leave-one-out cross-validation
