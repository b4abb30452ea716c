_target_: chemobench.evaluation.validation.LeaveValueOut
column: null  # the batch column
_about_:
  title: leaving out one value of a column at a time
