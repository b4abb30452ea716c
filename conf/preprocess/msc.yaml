_target_: chemobench.methods.MSC
_about_:
  title: multiplicative scatter correction
  cite: [geladi1985]
