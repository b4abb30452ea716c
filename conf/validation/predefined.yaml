_target_: chemobench.evaluation.validation.Predefined
column: split
test: test
_about_:
  title: a predefined split
