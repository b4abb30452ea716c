_target_: chemobench.methods.RDA
n_components: 3
n_pcs: 10
shuffle: false
random_state: null
_about_:
  title: redundancy analysis
  cite: [vandenwollenberg1977]
