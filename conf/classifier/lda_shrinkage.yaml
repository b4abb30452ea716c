_target_: chemobench.methods.ShrinkageLDA
shrinkage: auto
priors: proportional
_about_:
  title: linear discriminant analysis with shrinkage
  cite: [ledoit2004]
