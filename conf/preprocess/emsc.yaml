_target_: chemobench.methods.MSC
order: 2
_about_:
  title: extended multiplicative scatter correction
  cite: [martens1991]
