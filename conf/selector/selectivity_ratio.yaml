_target_: chemobench.methods.SelectivityRatioSelector
n_components: 3
threshold: 1.0
_about_:
  title: selection by the selectivity ratio
  cite: [rajalahti2009]
