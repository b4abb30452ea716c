_target_: chemobench.evaluation.validation.KennardStone
test_size: 0.25
with_target: true
_about_:
  title: an SPXY split
  cite: [galvao2005]
