_target_: chemobench.methods.VIPSelector
n_components: 3
threshold: 1.0
_about_:
  title: selection by variable importance in projection
  cite: [chong2005]
