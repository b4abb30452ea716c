_target_: chemobench.evaluation.validation.Holdout
repeats: 100
test_size: 0.25
_about_:
  title: repeated stratified train/test splits
