_target_: chemobench.methods.SNV
_about_:
  title: the standard normal variate
  cite: [barnes1989]
