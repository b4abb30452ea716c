_target_: chemobench.evaluation.validation.KennardStone
test_size: 0.25
_about_:
  title: a Kennard-Stone split
  cite: [kennard1969]
